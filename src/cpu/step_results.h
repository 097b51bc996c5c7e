// What the routines of Host, If and Loop share: whole tensors in, and results of their own out.
#pragma once

#include <span>
#include <vector>

#include "cpu/routine.h"
#include "kaon/output_allocator.h"

namespace kaon::cpu {

inline TensorView tensor_of(const plan::Step& step, const Block& block, std::size_t index) {
  const plan::Operand& operand = step.operands[index];
  return {operand.type, block.operands[index].data, plan::read_shape(operand.shape, block.registers)};
}

// Keeps each result in memory of its own, and records its sizes for the plan.
class StepResults final : public OutputAllocator {
 public:
  StepResults(std::span<const graph::op::Host::Signature> signatures, const plan::Step& step,
              const Block& block);

  void* allocate(std::size_t index, DataType type, const Shape& shape) override;
  // Throws unless every result has been allocated.
  void check_complete() const;

 private:
  std::span<const graph::op::Host::Signature> signatures_;
  const std::vector<int>& spaces_;
  Frame& frame_;
  std::int64_t* sizes_;
};

}  // namespace kaon::cpu
