#include <algorithm>
#include <array>
#include <new>

#include "base/fail.h"
#include "cpu/routine.h"
#include "graph/host_operation.h"

namespace kaon::cpu {
namespace {

// Keeps each result in memory of its own, and records its sizes for the plan.
class Results final : public OutputAllocator {
 public:
  Results(const graph::op::Host& op, const std::vector<int>& spaces, Frame& frame, std::int64_t* sizes)
      : op_(op), spaces_(spaces), frame_(frame), sizes_(sizes) {}

  void* allocate(std::size_t index, DataType type, const Shape& shape) override {
    if (index >= spaces_.size()) invalid_argument("result ", index, " does not exist");
    const graph::op::Host::Signature& expected = op_.results[index];
    if (type != expected.type || static_cast<int>(shape.rank()) != expected.rank) {
      invalid_argument("result ", index, " is ", type, to_string(shape), ", expected ", expected.type,
                       " of rank ", expected.rank);
    }
    std::int64_t* sizes = sizes_;
    for (std::size_t before = 0; before < index; ++before) sizes += op_.results[before].rank;
    std::ranges::copy(shape, sizes);
    const int space = spaces_[index];
    return frame_.spaces[space] = frame_.memory[space].reserve(TensorView(type, nullptr, shape).byte_size());
  }

 private:
  const graph::op::Host& op_;
  const std::vector<int>& spaces_;
  Frame& frame_;
  std::int64_t* sizes_;
};

}  // namespace

RoutinePointer make_routine(const graph::op::Host& op, const RoutineContext& context) {
  return routine(
      [op, operands = context.step.operands, spaces = context.step.result_spaces](const Block& block) {
        const std::size_t count = operands.size() - 1;
        auto* inputs = block.scratch_for<TensorView>(static_cast<std::int64_t>(count));
        for (std::size_t i = 0; i < count; ++i) {
          new (inputs + i) TensorView(operands[i].type, block.operands[i].data,
                                      plan::read_shape(operands[i].shape, block.registers));
        }
        for (const int space : spaces) block.frame.spaces[space] = nullptr;
        Results results(op, spaces, block.frame, block.rows_of<std::int64_t>(count).data);
        op.operation->run({inputs, count}, results);
        const auto missing =
            std::ranges::find(spaces, nullptr, [&](int space) { return block.frame.spaces[space]; });
        if (missing != spaces.end())
          invalid_argument("result ", missing - spaces.begin(), " was not written");
      });
}

}  // namespace kaon::cpu
