#include "report/costs.h"

#include <algorithm>

#include "plan/survey.h"
#include "report/made_up_inputs.h"

namespace kaon::report {
namespace {

bool has_open_axis(const TensorInfo& input) {
  return std::ranges::any_of(input.shape, [](const Axis& axis) { return !axis.size; });
}

}  // namespace

void add_costs(const plan::Plan& plan, const std::vector<TensorInfo>& inputs, const InputSizes& sizes,
               Inspection& inspection) {
  if (sizes.axes.empty() && sizes.shapes.empty() && std::ranges::any_of(inputs, has_open_axis)) return;
  Inspection::Costs costs;
  costs.input_shapes = shapes_of(inputs, sizes);
  std::vector<std::int64_t> registers = plan.program.initial_registers();
  for (std::size_t i = 0; i < plan.inputs.size(); ++i) {
    // Only the shape is read.
    const TensorView input(plan.inputs[i].type, registers.data(), costs.input_shapes[i]);
    bind_input(plan.program, plan.inputs[i], input, registers.data());
  }
  const plan::Stage& first_stage = plan.stages.front();
  plan.program.run(first_stage.sizes, registers.data());
  costs.scratch_bytes = planned_bytes(plan, registers.data());

  auto described = inspection.steps.begin();
  for (const plan::Group& group : first_stage.groups) {
    for (const plan::Step& step : group.steps) {
      const Work work = work_of(step, registers.data());
      (described++)->work = work;
      costs.flops += work.flops;
      costs.bytes += work.bytes;
    }
  }
  costs.is_complete = described == inspection.steps.end();
  inspection.costs = std::move(costs);
}

}  // namespace kaon::report
