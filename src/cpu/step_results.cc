#include "cpu/step_results.h"

#include <algorithm>

#include "base/fail.h"

namespace kaon::cpu {

StepResults::StepResults(std::span<const graph::op::Host::Signature> signatures, const plan::Step& step,
                         const Block& block)
    : signatures_(signatures),
      spaces_(step.result_spaces),
      frame_(block.frame),
      sizes_(block.rows_of<std::int64_t>(step.operands.size() - 1).data) {
  for (const int space : spaces_) frame_.spaces[space] = nullptr;
}

void* StepResults::allocate(std::size_t index, DataType type, const Shape& shape) {
  if (index >= spaces_.size()) invalid_argument("result ", index, " does not exist");
  const graph::op::Host::Signature& expected = signatures_[index];
  if (type != expected.type || static_cast<int>(shape.rank()) != expected.rank) {
    invalid_argument("result ", index, " is ", type, to_string(shape), ", expected ", expected.type,
                     " of rank ", expected.rank);
  }
  std::int64_t* sizes = sizes_;
  for (std::size_t before = 0; before < index; ++before) sizes += signatures_[before].rank;
  std::ranges::copy(shape, sizes);
  const int space = spaces_[index];
  return frame_.spaces[space] = frame_.memory[space].reserve(TensorView(type, nullptr, shape).byte_size());
}

void StepResults::check_complete() const {
  const auto missing = std::ranges::find(spaces_, nullptr, [&](int space) { return frame_.spaces[space]; });
  if (missing != spaces_.end()) invalid_argument("result ", missing - spaces_.begin(), " was not written");
}

}  // namespace kaon::cpu
