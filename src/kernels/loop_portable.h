// Turns a function of one or two elements into a Loop.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/loop.h"

namespace kaon::kernels {

// Bytes are copied because a result may overwrite an operand of another type.
template <class T>
T element_at(const LoopOperand& operand, std::int64_t row, std::int64_t column) {
  T value;
  const std::int64_t index = row * operand.row_stride + (operand.repeated ? 0 : column);
  std::memcpy(&value, static_cast<const T*>(operand.data) + index, sizeof(T));
  return value;
}

template <auto kFunction, class T, int kArity>
void portable_loop(const LoopOperand* operands, void* result, std::int64_t result_row_stride,
                   std::int64_t rows, std::int64_t columns) {
  const LoopOperand first = operands[0];
  const LoopOperand last = operands[kArity - 1];
  const auto compute = [&](std::int64_t row, std::int64_t column) {
    if constexpr (kArity == 1) {
      return kFunction(element_at<T>(first, row, column));
    } else {
      return kFunction(element_at<T>(first, row, column), element_at<T>(last, row, column));
    }
  };
  using Result = decltype(compute(0, 0));
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const Result value = compute(row, column);
      std::memcpy(static_cast<Result*>(result) + row * result_row_stride + column, &value, sizeof(Result));
    }
  }
}

}  // namespace kaon::kernels
