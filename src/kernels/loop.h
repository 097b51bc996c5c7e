// A loop applies one scalar operation to a block of rows.
#pragma once

#include <cstdint>

#include "base/scalar_op.h"
#include "kernels/isa.h"

namespace kaon::kernels {

// Row r starts `r * row_stride` elements after `data`. Its elements are adjacent, or it is one repeated
// value.
struct LoopOperand {
  const void* data;
  std::int64_t row_stride;
  bool repeated;
};

// Touches no byte outside its rows. The result may lie exactly on an operand of the same element size.
using Loop = void (*)(const LoopOperand* operands, void* result, std::int64_t result_row_stride,
                      std::int64_t rows, std::int64_t columns);

// The loop for `op`, which `accepts` `operand_type`. Its results do not depend on `isa`.
Loop find_loop(Isa isa, ScalarOp op, DataType operand_type, DataType result_type);

}  // namespace kaon::kernels
