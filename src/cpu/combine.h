#pragma once

#include "kernels/loop.h"

namespace kaon::cpu {

// The loop that combines two rows of `type`. `combine` is not Assign.
inline kernels::Loop find_combining_loop(kernels::Isa isa, Combine combine, DataType type) {
  const bool grows = combine == Combine::Sum || combine == Combine::Max;
  ScalarOp op = grows ? ScalarOp::Or : ScalarOp::And;
  if (type != DataType::Bool && (combine == Combine::Min || combine == Combine::Max)) {
    op = grows ? ScalarOp::Max : ScalarOp::Min;
  } else if (type != DataType::Bool) {
    op = grows ? ScalarOp::Add : ScalarOp::Mul;
  }
  return find_loop(isa, op, type, type);
}

// target[i] = combine(target[i], source[i])
inline void combine_into(kernels::Loop loop, void* target, const void* source, std::int64_t count) {
  const kernels::LoopOperand operands[] = {{target, 0, false}, {source, 0, false}};
  loop(operands, target, 0, 1, count);
}

}  // namespace kaon::cpu
