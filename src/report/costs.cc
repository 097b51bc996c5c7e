#include "report/costs.h"

#include <algorithm>

#include "base/fail.h"
#include "plan/survey.h"

namespace kaon::report {
namespace {

bool has_open_axis(const TensorInfo& input) {
  return std::ranges::any_of(input.shape, [](const Axis& axis) { return !axis.size; });
}

void check_names(const std::vector<TensorInfo>& inputs, const InputSizes& sizes) {
  for (const auto& given : sizes.shapes) {
    if (std::ranges::find(inputs, given.first, &TensorInfo::name) == inputs.end())
      invalid_argument("the model has no input '", given.first, "'");
  }
  for (const auto& given : sizes.axes) {
    const auto has_axis = [&](const TensorInfo& input) {
      return std::ranges::find(input.shape, given.first, &Axis::name) != input.shape.end();
    };
    if (given.first.empty() || std::ranges::none_of(inputs, has_axis))
      invalid_argument("no input has an axis '", given.first, "'");
  }
}

std::vector<Shape> shapes_of(const std::vector<TensorInfo>& inputs, InputSizes sizes) {
  check_names(inputs, sizes);
  for (const TensorInfo& input : inputs) {
    const auto given = sizes.shapes.find(input.name);
    if (given == sizes.shapes.end() || given->second.rank() != input.shape.size()) continue;
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (!input.shape[axis].name.empty()) sizes.axes.emplace(input.shape[axis].name, given->second[axis]);
    }
  }
  std::vector<Shape> shapes;
  for (const TensorInfo& input : inputs) {
    std::vector<std::int64_t> axes;
    axes.reserve(input.shape.size());
    for (const Axis& axis : input.shape)
      axes.push_back(axis.size.value_or(sizes.axes.emplace(axis.name, 1).first->second));
    shapes.push_back(sizes.shapes.emplace(input.name, Shape(axes)).first->second);
  }
  return shapes;
}

}  // namespace

void add_costs(const plan::Plan& plan, const InputSizes& sizes, Inspection& inspection) {
  if (sizes.axes.empty() && sizes.shapes.empty() && std::ranges::any_of(inspection.inputs, has_open_axis))
    return;
  Inspection::Costs costs;
  costs.input_shapes = shapes_of(inspection.inputs, sizes);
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
