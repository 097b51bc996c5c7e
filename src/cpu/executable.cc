#include "cpu/executable.h"

#include <algorithm>

#include "base/fail.h"

namespace kaon::cpu {
namespace {

RoutinePointer routine_for(const RoutineContext& context) {
  return std::visit(
      [&](const auto& op) -> RoutinePointer {
        if constexpr (requires { make_routine(op, context); }) {
          return make_routine(op, context);
        } else {
          unsupported("the CPU has no routine for ", graph::name_of(context.step.op));
        }
      },
      context.step.op);
}

}  // namespace

Executable::Executable(plan::Plan given, kernels::Isa isa, bool in_bfloat16)
    : plan(std::move(given)), weights(isa) {
  for (plan::Stage& stage : plan.stages) {
    std::vector<Group>& groups = stages.emplace_back();
    for (plan::Group& group : stage.groups) {
      groups.push_back({group.rows, group.tile_rows, group.row_unit, {}});
      max_group_size = std::max(max_group_size, group.steps.size());
      for (plan::Step& step : group.steps) {
        std::vector<Address> addresses;
        for (const plan::Operand& operand : step.operands) {
          addresses.push_back({operand.space, operand.offset, operand.window, operand.batch_strides.back(),
                               static_cast<std::int64_t>(size_of(operand.type))});
        }
        groups.back().steps.push_back({routine_for({step, plan.program, isa, weights, in_bfloat16}),
                                       std::move(addresses), &step, step.rows_per_group_row,
                                       step.batch.size() == 1,
                                       graph::flushes_subnormals(step.op, step.operands.back().type),
                                       std::holds_alternative<graph::op::Scatter>(step.op)});
        for (plan::Weights& packed : step.weights) packed.tensor.reset();
        step.bodies.clear();
        max_operands = std::max(max_operands, step.operands.size());
        max_batch_rank = std::max(max_batch_rank, step.batch.size());
      }
    }
  }
}

}  // namespace kaon::cpu
