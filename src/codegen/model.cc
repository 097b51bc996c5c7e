#include "codegen/model.h"

#include <algorithm>
#include <iterator>

#include "base/fail.h"
#include "base/tensor_values.h"
#include "codegen/program.h"
#include "codegen/text.h"
#include "plan/survey.h"

namespace kaon::codegen {
namespace {

std::string describe_profiler(const std::vector<StepInfo>& steps) {
  const auto describe_node = [](const ModelNode& node) {
    return text("{", quote(node.op_type), ", ", quote(node.name), ", ", quote(node.output), ", ",
                node.position, "}");
  };
  const auto describe_step = [&](const StepInfo& step) {
    return text("\n         {", quote(step.operation), ", ", step.group, ", ",
                braced(step.nodes, describe_node), "}");
  };
  return "Profiler::of({" + join(steps, describe_step, ",") + "})";
}

}  // namespace

PrintedModel print_model(PlannedModel& model, Shared& shared) {
  std::string classes;
  std::vector<std::string> nodes;
  std::vector<StepInfo> steps;
  for (PlannedVariant& variant : model.variants) {
    std::vector<std::string> parts;
    if (!variant.plan.stages.empty()) {
      const std::string name = model.has_questions() ? text("Plan", nodes.size()) : "Plan";
      if (shared.is_timed)
        std::ranges::move(number_steps(variant.plan, steps.size()), std::back_inserter(steps));
      classes += print_program(variant.plan, name, shared);
      parts.push_back(".make = make<" + name + ">");
    }
    if (variant.is_question()) parts.push_back(".question = " + quote(variant.question));
    if (variant.answer) {
      parts.push_back(text(".parent = ", variant.parent, ", .answer = ", shared.weights.add(variant.answer),
                           " /* ", spell_values(*variant.answer), " */"));
    }
    nodes.push_back("{" + join(parts) + "}");
  }
  std::string description =
      text("{.nodes = {", join(nodes, ",\n               "), "},\n     .inputs = ", model.inputs.size());
  if (!model.unranked_inputs.empty())
    description += ",\n     .unranked_inputs = " + braced(model.unranked_inputs, text<std::size_t>);
  if (shared.is_timed) description += ",\n     .profiler = " + describe_profiler(steps);
  return {std::move(classes), description + "}"};
}

}  // namespace kaon::codegen
