// A routine carries out one step of a plan: it reads the step's sizes and calls the kernels.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/memory.h"
#include "kernels/isa.h"
#include "kernels/matrix.h"
#include "plan/plan.h"

namespace kaon::cpu {

using plan::Register;

class Program;
class Meter;
class WeightStore;
struct Threads;

// Steps add offsets to the address of an empty tensor too.
inline std::byte* address_of(const void* data) {
  alignas(8) static constexpr std::byte kNowhere[8] = {};
  return const_cast<std::byte*>(data == nullptr ? kNowhere : static_cast<const std::byte*>(data));
}

// What a step keeps from one run of a context to the next.
class StepState {
 public:
  virtual ~StepState() = default;
};

// What all threads of a run share.
struct Frame {
  std::vector<std::int64_t> registers;
  std::vector<std::byte*> spaces;
  std::vector<GrowingBuffer> memory;               // by space, for those that the run owns
  std::vector<std::unique_ptr<StepState>> states;  // by the space of the step's first result
  MemoryAccount* account = nullptr;
  const Threads* threads = nullptr;
  const std::atomic<bool>* cancelled = nullptr;
  Meter* meter = nullptr;  // while profiling

  // `constant` is null for a space that runs fill.
  void add_space(const Tensor* constant) {
    spaces.push_back(address_of(constant != nullptr ? constant->data() : nullptr));
    memory.emplace_back(account);
    states.emplace_back();
  }
  bool is_cancelled() const { return cancelled != nullptr && cancelled->load(std::memory_order_relaxed); }
};

// An operand of the first row of a block, and the elements from one row to the next.
struct Cursor {
  std::byte* data;
  std::int64_t row_stride;
};

// A run of evenly spaced rows of a step.
struct Block {
  std::int64_t rows;
  const Cursor* operands;
  std::int64_t* registers;
  GrowingBuffer& scratch;  // this thread's, for the length of the call
  Frame& frame;
  std::int64_t first_row = 0;  // among the step's rows, if it has one batch axis

  std::int64_t size(Register reg) const { return registers[reg]; }

  template <class T>
  kernels::Rows<T> rows_of(std::size_t operand) const {
    return {reinterpret_cast<T*>(operands[operand].data), operands[operand].row_stride};
  }
  template <class T>
  kernels::Matrix<T> matrix_of(std::size_t operand, Register column_stride) const {
    return {rows_of<T>(operand).data, operands[operand].row_stride, size(column_stride)};
  }
  template <class T>
  T* scratch_for(std::int64_t count) const {
    return reinterpret_cast<T*>(scratch.reserve(static_cast<std::size_t>(count) * sizeof(T)));
  }
};

class Routine {
 public:
  virtual ~Routine() = default;
  // There is at least one row; the inputs' core axes may be empty. For the result's, see plan/empty_work.h.
  virtual void run(const Block& block) const = 0;
};

using RoutinePointer = std::unique_ptr<const Routine>;

struct RoutineContext {
  const plan::Step& step;
  const plan::RegisterTable& program;
  kernels::Isa isa;
  WeightStore& weights;
  bool in_bfloat16 = false;                              // Dense and Attention round their operands
  std::vector<std::shared_ptr<const Program>> bodies{};  // of an If or a Loop

  const plan::Operand& operand(std::size_t index) const { return step.operands[index]; }
  const plan::Operand& result() const { return step.operands.back(); }
};

// A routine from a function of a Block.
template <class Function>
RoutinePointer routine(Function function) {
  struct Wrapper final : Routine {
    explicit Wrapper(Function given) : function(std::move(given)) {}
    void run(const Block& block) const override { function(block); }
    Function function;
  };
  return std::make_unique<Wrapper>(std::move(function));
}

// The routine of `context.step`.
RoutinePointer routine_for(const RoutineContext& context);

// One overload for each operation that a step may have.
RoutinePointer make_routine(const graph::op::Sizes& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Iota& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Bind& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Host& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::If& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Loop& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Recurrent& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Map& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Reduce& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Cumulate& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Softmax& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Normalize& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::TopK& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Trees& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::MatMul& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Dense& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Conv& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::IntegerProduct& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Pool& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Attention& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Gather& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::GatherAdd& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Scatter& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::WrapIndex& op, const RoutineContext& context);
RoutinePointer make_routine(const graph::op::Compact& op, const RoutineContext& context);

}  // namespace kaon::cpu
