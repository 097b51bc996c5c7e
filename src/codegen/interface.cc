#include "codegen/interface.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "codegen/sizes.h"
#include "codegen/spelling.h"
#include "codegen/text.h"

namespace kaon::codegen {
namespace {

std::string span_of(DataType type) {
  return type == DataType::String ? "std::span<const char* const>"
                                  : "std::span<const " + spell_element(type) + ">";
}

}  // namespace

Interface::Interface(const PlannedModel& model) : model_(model) {
  add_inputs();
  add_outputs();
}

void Interface::add_inputs() {
  Identifiers parameters;
  for (const TensorInfo& input : model_.inputs)
    inputs_.push_back({parameters.add(input.name, "input"), input.name, input.type});
  std::map<std::string, std::string> named;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Tensor& input = inputs_[i];
    if (std::ranges::binary_search(model_.unranked_inputs, i)) {
      input.whole_shape = parameters.add(input.identifier + "_shape", "size");
      sizes_.push_back({input.whole_shape, "the shape of " + input.identifier, "const kaon::Shape&"});
    }
    for (const auto& [size, name] : model_.inputs[i].shape) {
      const std::size_t axis = input.shape.size();
      if (size) {
        input.shape.push_back(std::to_string(*size));
        continue;
      }
      if (name.empty()) {
        sizes_.push_back({parameters.add(text(input.identifier, "_axis_", axis), "size"),
                          text("axis ", axis, " of ", input.identifier)});
      } else if (!named.contains(name)) {
        sizes_.push_back({named[name] = parameters.add(name, "size"), "the axes named " + quote(name)});
      }
      input.shape.push_back(name.empty() ? sizes_.back().identifier : named[name]);
    }
  }
}

void Interface::add_outputs() {
  Identifiers fields;
  for (const TensorInfo& output : model_.outputs)
    outputs_.push_back({fields.add(output.name, "output"), output.name, output.type});
  if (model_.has_questions()) return;
  const plan::Plan& plan = model_.variants[0].plan;
  std::map<plan::Register, std::string> size_in;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    for (std::size_t axis = 0; axis < inputs_[i].shape.size(); ++axis)
      size_in[plan.inputs[i].shape[axis]] = inputs_[i].shape[axis];
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    for (const plan::Register size : plan.outputs[i].shape) {
      const std::optional<std::int64_t> fixed = plan.program.constant(size);
      outputs_[i].shape.push_back(fixed                    ? std::to_string(*fixed)
                                  : size_in.contains(size) ? size_in[size]
                                                           : "?");
    }
  }
}

std::string Interface::fields() const {
  std::string lines;
  for (const Tensor& output : outputs_) {
    const std::string element = spell_element(output.type);
    lines += "  // " + quote(output.name);
    lines += model_.has_questions() ? text("\n  kaon::standalone::AnyRankOutput<", element)
                                    : text(" [", join(output.shape), "]\n  kaon::standalone::Output<",
                                           element, ", ", output.shape.size());
    lines += "> " + output.identifier + ";\n";
  }
  return lines;
}

std::string Interface::legend() const {
  std::string lines;
  for (const Tensor& input : inputs_)
    lines += text("  //   ", input.identifier, ": ", quote(input.name), " [", input.whole_shape,
                  join(input.shape), "]\n");
  for (const Size& size : sizes_) lines += text("  //   ", size.identifier, ": ", size.meaning, "\n");
  return lines;
}

std::string Interface::parameters(std::size_t indent) const {
  std::vector<std::string> list{"Workspace& workspace"};
  for (const Tensor& input : inputs_) list.push_back(span_of(input.type) + " " + input.identifier);
  for (const Size& size : sizes_) list.push_back(size.type + " " + size.identifier);
  return join(list, ",\n" + std::string(indent, ' '));
}

std::string Interface::body() const {
  if (model_.has_questions()) return body_with_questions();
  const plan::Plan& plan = model_.variants[0].plan;
  const SizePrinter sizes(plan.program);
  std::string lines = "  kaon::standalone::Run& call = workspace.run_of(model_);\n";
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    lines += text("  call.bind(", i, ", ", inputs_[i].identifier, ", {", join(inputs_[i].shape), "});\n");
  lines += "  call.execute();\n";
  const std::string results = join(
      plan.outputs,
      [&](const plan::Port& port) {
        return text("call.result<", spell_element(port.type), ", ", port.shape.size(), ">(", port.space, ", ",
                    braced(port.shape, [&](plan::Register size) { return sizes.value(size); }), ")");
      },
      ",\n          ");
  if (results.find("r[") != std::string::npos) lines += "  const std::int64_t* const r = call.registers();\n";
  return lines + "  return {" + results + "};\n";
}

std::string Interface::body_with_questions() const {
  const auto view = [](const Tensor& input) {
    return text("\n      kaon::standalone::input_view(", quote(input.name), ", ", input.identifier, ", ",
                input.whole_shape.empty() ? "{" + join(input.shape) + "}" : input.whole_shape, ")");
  };
  const auto result = [this](const Tensor& output) {
    return text("kaon::standalone::output_of<", spell_element(output.type), ">(r[", &output - outputs_.data(),
                "])");
  };
  return text("  const std::array<kaon::TensorView, ", inputs_.size(), "> call{", join(inputs_, view, ","),
              "};\n  const auto r = kaon::standalone::Model::run(model_, workspace, call);\n  return {",
              join(outputs_, result, ",\n          "), "};\n");
}

}  // namespace kaon::codegen
