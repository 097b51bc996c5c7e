#include "codegen/interface.h"

#include <map>

#include "base/fail.h"
#include "codegen/sizes.h"
#include "codegen/text.h"

namespace kaon::codegen {
namespace {

std::string element_of(DataType type) {
  switch (type) {
    case DataType::Float32: return "float";
    case DataType::Float64: return "double";
    case DataType::Float16: return "kaon::Float16";
    case DataType::BFloat16: return "kaon::BFloat16";
    case DataType::Bool: return "bool";
    case DataType::String: return "const char*";
    default: return text("std::", type, "_t");
  }
}

std::string span_of(DataType type) {
  return type == DataType::String ? "std::span<const char* const>"
                                  : "std::span<const " + element_of(type) + ">";
}

}  // namespace

Interface::Interface(const plan::Plan& plan, const std::vector<TensorInfo>& inputs,
                     const std::vector<TensorInfo>& outputs)
    : plan_(plan) {
  Identifiers parameters, fields;
  for (const TensorInfo& input : inputs)
    inputs_.push_back({parameters.add(input.name, "input"), input.name, {}});
  std::map<std::string, std::string> named;
  std::map<plan::Register, std::string> size_in;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const plan::Registers& shape = plan.inputs[i].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (const std::optional<std::int64_t> fixed = plan.program.constant(shape[axis])) {
        inputs_[i].shape.push_back(std::to_string(*fixed));
        continue;
      }
      const std::string& name = inputs[i].shape[axis].name;
      if (name.empty()) {
        sizes_.push_back({parameters.add(text(inputs_[i].identifier, "_axis_", axis), "size"),
                          text("axis ", axis, " of ", inputs_[i].identifier)});
      } else if (!named.contains(name)) {
        sizes_.push_back({named[name] = parameters.add(name, "size"), "the axes named " + quote(name)});
      }
      inputs_[i].shape.push_back(size_in[shape[axis]] =
                                     name.empty() ? sizes_.back().identifier : named[name]);
    }
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs_.push_back({fields.add(outputs[i].name, "output"), outputs[i].name, {}});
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
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Tensor& output = outputs_[i];
    lines +=
        text("  // ", quote(output.name), " [", join(output.shape), "]\n  kaon::standalone::Output<",
             element_of(plan_.outputs[i].type), ", ", output.shape.size(), "> ", output.identifier, ";\n");
  }
  return lines;
}

std::string Interface::legend() const {
  std::string lines;
  for (const Tensor& input : inputs_)
    lines += text("  //   ", input.identifier, ": ", quote(input.name), " [", join(input.shape), "]\n");
  for (const Size& size : sizes_) lines += text("  //   ", size.identifier, ": ", size.meaning, "\n");
  return lines;
}

std::string Interface::parameters(std::size_t indent) const {
  std::vector<std::string> list{"Workspace& workspace"};
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    list.push_back(span_of(plan_.inputs[i].type) + " " + inputs_[i].identifier);
  for (const Size& size : sizes_) list.push_back("std::int64_t " + size.identifier);
  return join(list, ",\n" + std::string(indent, ' '));
}

std::string Interface::body() const {
  const SizePrinter sizes(plan_.program);
  std::string lines = "  kaon::standalone::Run& call = workspace.run_of(program_);\n";
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    lines += text("  call.bind(", i, ", ", inputs_[i].identifier, ", {", join(inputs_[i].shape), "});\n");
  lines += "  call.execute();\n";
  const std::string results = join(
      plan_.outputs,
      [&](const plan::Port& port) {
        return text("call.result<", element_of(port.type), ", ", port.shape.size(), ">(", port.space, ", ",
                    braced(port.shape, [&](plan::Register size) { return sizes.value(size); }), ")");
      },
      ",\n          ");
  if (results.find("r[") != std::string::npos) lines += "  const std::int64_t* const r = call.registers();\n";
  return lines + "  return {" + results + "};\n";
}

}  // namespace kaon::codegen
