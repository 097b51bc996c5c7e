#include "codegen/descriptions.h"

#include <vector>

#include "base/fail.h"
#include "codegen/spelling.h"
#include "codegen/text.h"

namespace kaon::codegen {

std::string describe_program(const plan::Plan& plan, const SizePrinter& sizes, WeightFile& file) {
  constexpr std::string_view kNext = ",\n                          ",
                             kItem = ",\n                              ";
  const auto describe_port = [&](const plan::Port& port) {
    return text("{", quote(port.name), ", ", spell_type(port.type), ", ", sizes.describe(port.shape), ", ",
                port.space, "}");
  };
  std::vector<std::string> constants;
  for (const plan::Space& space : plan.spaces) {
    if (space.constant)
      constants.push_back(text("{", file.add(space.constant), ", ", &space - plan.spaces.data(), "}"));
  }
  return text("{.registers = ", sizes.register_count(), kNext,
              ".inherited_symbols = ", plan.inherited_symbols, kNext, ".spaces = ", plan.spaces.size(), kNext,
              ".inputs = {", join(plan.inputs, describe_port, kItem), "}", kNext, ".outputs = {",
              join(plan.outputs, describe_port, kItem), "}", kNext, ".constants = {", join(constants), "}}");
}

std::string describe_step(const plan::Step& step, const SizePrinter& sizes, WeightFile& file) {
  const auto describe_operand = [&](const plan::Operand& operand) {
    return text("{", spell_type(operand.type), ", ", sizes.describe(operand.batch_strides), ", ",
                sizes.describe(operand.shape), ", ", sizes.describe(operand.strides), "}");
  };
  const auto describe_weights = [&](const plan::Weights& weights) {
    return text("{", file.add(weights.tensor), ", ", weights.offset, ", ",
                braced(weights.shape, spell_integer), ", ", braced(weights.strides, spell_integer), "}");
  };
  std::vector<std::string> parts;
  if (step.origin) parts.push_back(".origin = " + quote(*step.origin));
  parts.push_back(".batch = " + sizes.describe(step.batch));
  parts.push_back(".operands = " + braced(step.operands, describe_operand));
  if (!step.weights.empty()) parts.push_back(".weights = " + braced(step.weights, describe_weights));
  if (!step.sizes.empty()) parts.push_back(".sizes = " + sizes.describe(step.sizes));
  if (!step.result_spaces.empty())
    parts.push_back(".result_spaces = " + braced(step.result_spaces, spell_integer));
  return "{" + join(parts, ",\n       ") + "}";
}

}  // namespace kaon::codegen
