// A model's boundary: its inputs, its outputs and what it says about itself.
#include "onnx/import.h"

#include <unordered_map>
#include <unordered_set>

#include "onnx/element_type.h"
#include "onnx/error_context.h"
#include "onnx/importer.h"

namespace kaon::onnx {
namespace {

using AxisNames = std::unordered_map<graph::Dim, std::string, graph::DimHash>;

Metadata metadata_of(const proto::Model& model) {
  Metadata metadata;
  metadata.producer_name = model.producer_name;
  metadata.producer_version = model.producer_version;
  metadata.domain = model.domain;
  metadata.description = model.description;
  metadata.graph_name = model.graph.name;
  metadata.graph_description = model.graph.description;
  metadata.version = model.version;
  for (const auto& [key, value] : model.metadata) metadata.custom[std::string(key)] = value;
  return metadata;
}

TensorInfo describe_input(const proto::ValueInfo& input) {
  if (input.type.kind == proto::Type::Kind::Unknown) invalid_model("it has no type");
  if (input.type.kind != proto::Type::Kind::Tensor) unsupported("only tensors are supported as inputs");
  TensorInfo info{std::string(input.name), to_data_type(input.type.element_type), {}};
  if (!input.type.shape) unsupported("the model must declare how many axes it has");
  for (const proto::Axis& axis : *input.type.shape) info.shape.push_back({axis.size, std::string(axis.name)});
  return info;
}

// An input that has an initializer is a constant.
std::vector<TensorInfo> declare_inputs(const proto::Graph& graph, Scope& scope) {
  std::unordered_set<std::string_view> constants;
  for (const auto& tensor : graph.initializers) constants.insert(tensor.name);
  for (const auto& tensor : graph.sparse_initializers) constants.insert(tensor.values.name);

  std::vector<TensorInfo> inputs;
  std::vector<std::pair<std::string_view, graph::Value>> parameters;
  for (const proto::ValueInfo& input : graph.inputs) {
    if (constants.contains(input.name)) continue;
    inputs.push_back(in_context([&] { return describe_input(input); }, "input '", input.name, "'"));
    std::vector<std::optional<std::int64_t>> sizes;
    for (const Axis& axis : inputs.back().shape) sizes.push_back(axis.size);
    parameters.emplace_back(input.name,
                            scope.builder().parameter(inputs.back().name, inputs.back().type, sizes));
  }
  for (const auto& [name, value] : parameters) scope.define(name, hold(scope.builder(), value));
  return inputs;
}

AxisNames name_input_axes(const ImportedModel& model) {
  AxisNames names;
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    const graph::Dims shape = model.graph.symbols.simplify(model.graph.parameters[i].shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      names.emplace(shape[axis], model.inputs[i].shape[axis].name);
    }
  }
  return names;
}

// What is computed comes first; the declaration fills in what only a run could tell.
std::vector<Axis> describe_output_shape(const graph::Dims& computed, const proto::Type& declared,
                                        const AxisNames& input_axes) {
  const bool has_hint = declared.shape && declared.shape->size() == computed.size();
  std::vector<Axis> shape;
  for (std::size_t axis = 0; axis < computed.size(); ++axis) {
    const proto::Axis hint = has_hint ? (*declared.shape)[axis] : proto::Axis{};
    const auto input_axis = input_axes.find(computed[axis]);
    if (computed[axis].is_constant()) {
      shape.push_back({computed[axis].constant(), ""});
    } else if (hint.size || !hint.name.empty() || input_axis == input_axes.end()) {
      shape.push_back({hint.size, std::string(hint.name)});
    } else {
      shape.push_back({std::nullopt, input_axis->second});
    }
  }
  return shape;
}

}  // namespace

ImportedModel import_model(std::span<const std::byte> bytes, const std::filesystem::path& data_folder,
                           const graph::Evaluator& evaluator, const Logger& logger) {
  const auto warn = [&](const auto&... parts) {
    if (logger) logger(LogLevel::Warning, text(parts...));
  };
  const proto::Model source = proto::parse_model(bytes);
  if (source.graph.outputs.empty()) invalid_model("the model's graph has no outputs");
  const Catalog catalog(source);
  catalog.check_model();
  if (const int version = catalog.version_of(kOnnx, nullptr); version > kLatestOpset) {
    warn("the model uses opset ", version, "; its operators are taken as in opset ", kLatestOpset);
  }

  ImportedModel model;
  model.metadata = metadata_of(source);
  graph::Builder builder(model.graph, evaluator);
  Scope scope(builder);
  model.inputs = declare_inputs(source.graph, scope);
  Importer importer(catalog, data_folder);
  const Operands results = importer.lower_graph(source.graph, scope);
  model.lowest_precision = importer.lowest_precision();

  const AxisNames input_axes = name_input_axes(model);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const proto::ValueInfo& output = source.graph.outputs[i];
    const auto origin = std::make_shared<const std::string>(text("output '", output.name, "'"));
    builder.set_origin(origin);
    const auto [value, type] = in_context([&] { return as_tensor(results[i]); }, *origin);
    if (output.type.element_type != 0 && output.type.element_type != static_cast<int>(type)) {
      warn(*origin, " is ", type, ", which is not the type that the model declares");
    }
    model.graph.outputs.push_back(builder.cast(value, type));
    model.outputs.push_back({std::string(output.name), type,
                             describe_output_shape(builder.shape_of(value), output.type, input_axes)});
  }
  return model;
}

}  // namespace kaon::onnx
