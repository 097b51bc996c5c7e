#include "cpu/routine.h"
#include "kernels/cumulate.h"

namespace kaon::cpu {

RoutinePointer make_routine(const graph::op::Cumulate& op, const RoutineContext& context) {
  const plan::Operand& x = context.operand(0);
  return routine([op, type = x.type, length = x.shape[0], inner = x.shape[1], stride = x.strides[0],
                  result_stride = context.result().strides[0]](const Block& block) {
    const auto start = [&](std::size_t operand, std::int64_t row) {
      const Cursor& cursor = block.operands[operand];
      return cursor.data + row * cursor.row_stride * static_cast<std::int64_t>(size_of(type));
    };
    for (std::int64_t row = 0; row < block.rows; ++row) {
      kernels::cumulate(op.kind, type, {start(0, row), block.size(stride)},
                        {start(1, row), block.size(result_stride)}, block.size(length), block.size(inner));
    }
  });
}

}  // namespace kaon::cpu
