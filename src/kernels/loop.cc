#include "kernels/loop.h"

#include "base/fail.h"
#include "kernels/loop_finders.h"

namespace kaon::kernels {

Loop find_loop(Isa isa, ScalarOp op, DataType operand_type, DataType result_type) {
  if (op == ScalarOp::Cast) {
    const Loop loop = vector_casts(isa)(operand_type, result_type);
    return loop != nullptr ? loop : find_portable_cast(operand_type, result_type);
  }
  if (!accepts(op, operand_type)) unsupported(name_of(op), " is not defined on ", operand_type);
  DataType type = op == ScalarOp::Select ? result_type : operand_type;
  if (type == DataType::String) type = DataType::UInt64;
  // Every instruction set has the same vector loops, so the choice never depends on `isa`.
  for (const OperationFinder find : {vector_arithmetic(isa), vector_functions(isa)}) {
    if (const Loop loop = find(op, type)) return loop;
  }
  return find_portable_operation(op, type);
}

}  // namespace kaon::kernels
