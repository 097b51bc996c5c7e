#include "cpu/formula.h"
#include "cpu/routine.h"

namespace kaon::cpu {

RoutinePointer make_routine(const graph::op::Map& op, const RoutineContext& context) {
  plan::Registers strides;
  for (const plan::Operand& operand : context.step.operands) strides.push_back(operand.strides[0]);
  return routine([formula = Formula(op.expression, context.isa), strides,
                  columns = context.result().shape[0]](const Block& block) {
    const std::size_t result = strides.size() - 1;
    const auto operand_at = [&](std::size_t i) { return block.matrix_of<const void>(i, strides[i]); };
    if (block.rows == 1 &&
        formula.try_row(operand_at, block.matrix_of<void>(result, strides[result]), block.size(columns))) {
      return;
    }
    Formula::Operands operands;
    for (std::size_t i = 0; i < result; ++i) operands[i] = operand_at(i);
    formula.evaluate(operands, block.matrix_of<void>(result, strides[result]), block.rows,
                     block.size(columns), block.scratch.reserve(formula.scratch_bytes()));
  });
}

}  // namespace kaon::cpu
