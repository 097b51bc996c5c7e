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

TensorInfo describe(const proto::ValueInfo& declared, std::string_view role) {
  if (declared.type.kind != proto::Type::Kind::Tensor) unsupported("only tensors are supported as ", role);
  TensorInfo info{std::string(declared.name), to_data_type(declared.type.element_type), {}};
  for (const proto::Axis& axis : declared.type.shape.value_or(std::vector<proto::Axis>())) {
    info.shape.push_back({axis.size, std::string(axis.name)});
  }
  return info;
}

// An input that has an initializer is a constant.
std::vector<proto::ValueInfo> true_inputs(const proto::Graph& graph) {
  std::unordered_set<std::string_view> constants;
  for (const auto& tensor : graph.initializers) constants.insert(tensor.name);
  for (const auto& tensor : graph.sparse_initializers) constants.insert(tensor.values.name);
  std::vector<proto::ValueInfo> inputs = graph.inputs;
  std::erase_if(inputs, [&](const proto::ValueInfo& input) { return constants.contains(input.name); });
  return inputs;
}

std::vector<TensorInfo> describe_supported(std::span<const proto::ValueInfo> values) {
  std::vector<TensorInfo> infos;
  for (const proto::ValueInfo& value : values) {
    try {
      infos.push_back(describe(value, "values"));
    } catch (const Error&) {
      continue;  // an import gives the reason
    }
  }
  return infos;
}

// Returns their names.
proto::Names describe_inputs(const proto::Graph& graph, ImportedModel& model) {
  proto::Names names;
  for (const proto::ValueInfo& input : true_inputs(graph)) {
    if (input.type.kind == proto::Type::Kind::Unknown)
      invalid_model("input '", input.name, "': it has no type");
    if (!input.type.shape) model.unranked_inputs.push_back(names.size());
    model.inputs.push_back(in_context([&] { return describe(input, "inputs"); }, "input '", input.name, "'"));
    names.push_back(input.name);
  }
  return names;
}

void declare_inputs(const proto::Names& names, const std::vector<TensorInfo>& inputs, Scope& scope) {
  graph::Values parameters;
  for (const TensorInfo& input : inputs) {
    std::vector<std::optional<std::int64_t>> sizes;
    sizes.reserve(input.shape.size());
    for (const Axis& axis : input.shape) sizes.push_back(axis.size);
    parameters.push_back(scope.builder().parameter(input.name, input.type, sizes));
  }
  for (std::size_t i = 0; i < names.size(); ++i) scope.define(names[i], hold(scope.builder(), parameters[i]));
}

ImportedModel as_question(ImportedModel model, const proto::Graph& source) {
  model.is_question = true;
  for (const proto::ValueInfo& output : source.outputs) {
    if (output.type.kind == proto::Type::Kind::Unknown) {
      unsupported("output '", output.name,
                  "' must declare its type, since the model's structure depends on its inputs");
    }
    model.outputs.push_back(
        in_context([&] { return describe(output, "outputs"); }, "output '", output.name, "'"));
  }
  return model;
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

ImportedModel declared_model(const proto::Model& source) {
  ImportedModel model;
  model.metadata = metadata_of(source);
  model.inputs = describe_supported(true_inputs(source.graph));
  model.outputs = describe_supported(source.graph.outputs);
  return model;
}

ImportedModel import_model(std::span<const std::byte> bytes, const ImportOptions& options,
                           const Answers& answers) {
  const auto warn = [&](const auto&... parts) {
    if (options.logger) options.logger(LogLevel::Warning, text(parts...));
  };
  const proto::Model source = proto::parse_model(bytes);
  if (source.graph.outputs.empty()) invalid_model("the model's graph has no outputs");
  const Catalog catalog(source, options.custom_operators);
  catalog.check_model();
  if (const int version = catalog.version_of(kOnnx, nullptr); version > kLatestOpset) {
    warn("the model uses opset ", version, "; its operators are taken as in opset ", kLatestOpset);
  }

  ImportedModel model;
  model.metadata = metadata_of(source);
  const proto::Names input_names = describe_inputs(source.graph, model);
  const bool needs_ranks = !model.unranked_inputs.empty();
  if (needs_ranks && answers.empty()) return as_question(std::move(model), source.graph);
  for (std::size_t i = 0; i < model.unranked_inputs.size(); ++i) {
    model.inputs[model.unranked_inputs[i]].shape.resize(answers[0]->values<std::int64_t>()[i]);
  }

  graph::Builder builder(model.graph, options.evaluator);
  Region region(builder, std::span(answers).subspan(needs_ranks ? 1 : 0));
  Scope scope(region);
  declare_inputs(input_names, model.inputs, scope);
  Taps taps(options.tracer);
  Importer importer(catalog, options.data_folder, taps);
  Operands results;
  try {
    results = importer.lower_graph(source.graph, scope);
  } catch (const Question& question) {
    model.graph.outputs = {question.value};
    taps.mute();
  }
  model.lowest_precision = importer.lowest_precision();
  if (results.empty()) return as_question(std::move(model), source.graph);

  const AxisNames input_axes = name_input_axes(model);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const proto::ValueInfo& output = source.graph.outputs[i];
    const graph::Origin origin(text("output '", output.name, "'"));
    builder.set_origin(origin);
    if (std::holds_alternative<SequencePointer>(results[i]) ||
        std::holds_alternative<OptionalPointer>(results[i])) {
      unsupported(*origin, ": only tensors are supported as outputs");
    }
    const auto* maps = std::get_if<Maps>(&results[i]);
    const auto [value, type] = maps != nullptr ? hold(builder, maps->rows)
                                               : in_context([&] { return as_tensor(results[i]); }, *origin);
    if (output.type.element_type != 0 && output.type.element_type != static_cast<int>(type)) {
      warn(*origin, " is ", type, ", which is not the type that the model declares");
    }
    model.graph.outputs.push_back(builder.cast(value, type));
    model.outputs.push_back({std::string(output.name), type,
                             describe_output_shape(builder.shape_of(value), output.type, input_axes),
                             maps != nullptr ? maps->keys : nullptr});
  }
  return model;
}

}  // namespace kaon::onnx
