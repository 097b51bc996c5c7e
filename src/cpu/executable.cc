#include "cpu/executable.h"

#include <algorithm>

#include "cpu/execution.h"

namespace kaon::cpu {

Executable::Executable(plan::Plan given, kernels::Isa isa, bool in_bfloat16)
    : plan(std::move(given)), weights(isa) {
  std::size_t step_count = 0;
  for (plan::Stage& stage : plan.stages) {
    std::vector<Group>& groups = stages.emplace_back();
    for (plan::Group& group : stage.groups) {
      groups.push_back({group.rows, group.tile_rows, group.row_unit, step_count, {}});
      step_count += group.steps.size();
      max_group_size = std::max(max_group_size, group.steps.size());
      for (plan::Step& step : group.steps) {
        std::vector<Address> addresses;
        addresses.reserve(step.operands.size());
        for (const plan::Operand& operand : step.operands) {
          addresses.push_back({operand.space, operand.offset, operand.window, operand.batch_strides.back(),
                               static_cast<std::int64_t>(size_of(operand.type))});
        }
        RoutineContext context{step, plan.program, isa, weights, in_bfloat16};
        for (plan::Plan& body : step.bodies) {
          context.bodies.push_back(std::make_shared<const Executable>(std::move(body), isa));
        }
        groups.back().steps.push_back({routine_for(context), std::move(addresses), &step,
                                       step.rows_per_group_row, step.batch.size() == 1,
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

std::unique_ptr<ProgramRun> Executable::start(const Frame& outer) const {
  return std::make_unique<Execution>(*this, *outer.account, *outer.threads);
}

}  // namespace kaon::cpu
