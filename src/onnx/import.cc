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

std::vector<proto::ValueInfo> listed_inputs(const proto::Graph& graph, bool with_initializer) {
  std::unordered_set<std::string_view> fed;
  for (const proto::ValueInfo& input : graph.inputs) fed.insert(input.name);
  for (const auto& tensor : graph.initializers) fed.erase(tensor.name);
  for (const auto& tensor : graph.sparse_initializers) fed.erase(tensor.values.name);
  std::vector<proto::ValueInfo> inputs;
  for (const proto::ValueInfo& input : graph.inputs) {
    if (fed.contains(input.name) != with_initializer) inputs.push_back(input);
  }
  return inputs;
}

bool is_supported(const proto::ValueInfo& value) {
  return value.type.kind == proto::Type::Kind::Tensor && is_supported_type(value.type.element_type);
}

std::vector<TensorInfo> describe_supported(std::span<const proto::ValueInfo> values) {
  std::vector<TensorInfo> infos;
  for (const proto::ValueInfo& value : values) {
    if (is_supported(value)) infos.push_back(describe(value, "values"));
  }
  return infos;
}

// Returns the declarations of the inputs, and then of the overridable initializers.
std::vector<proto::ValueInfo> describe_inputs(const proto::Model& source, ImportedModel& model) {
  std::vector<proto::ValueInfo> inputs = listed_inputs(source.graph, false);
  for (const proto::ValueInfo& input : inputs) {
    if (input.type.kind == proto::Type::Kind::Unknown)
      invalid_model("input '", input.name, "': it has no type");
    if (!input.type.shape) model.unranked_inputs.push_back(model.inputs.size());
    model.inputs.push_back(in_context([&] { return describe(input, "inputs"); }, "input '", input.name, "'"));
  }
  // Older files had to list every initializer.
  if (source.ir_version < 4 || inputs.size() == source.graph.inputs.size()) return inputs;
  for (const proto::ValueInfo& input : listed_inputs(source.graph, true)) {
    if (!is_supported(input)) continue;
    model.overridable.push_back(describe(input, "inputs"));
    inputs.push_back(input);
  }
  return inputs;
}

// Gives a rank to the inputs that lack one, and leaves out the initializers that are not fed.
void settle_inputs(std::vector<proto::ValueInfo>& inputs, const ImportedModel& model,
                   std::span<const std::int64_t> ranks) {
  for (std::size_t i = 0; i < model.unranked_inputs.size(); ++i)
    inputs[model.unranked_inputs[i]].type.shape.emplace(ranks[i]);
  ranks = ranks.subspan(model.unranked_inputs.size());
  std::size_t count = model.inputs.size();
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (ranks[i] == kNotFed) continue;
    proto::ValueInfo& input = inputs[count++] = inputs[model.inputs.size() + i];
    if (!input.type.shape) input.type.shape.emplace(ranks[i]);
  }
  inputs.resize(count);
}

void declare_inputs(std::span<const proto::ValueInfo> inputs, Scope& scope) {
  graph::Values parameters;
  for (const proto::ValueInfo& input : inputs) {
    const TensorInfo info = describe(input, "inputs");
    std::vector<std::optional<std::int64_t>> sizes;
    sizes.reserve(info.shape.size());
    for (const Axis& axis : info.shape) sizes.push_back(axis.size);
    parameters.push_back(scope.builder().parameter(info.name, info.type, sizes));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i)
    scope.define(inputs[i].name, hold(scope.builder(), parameters[i]));
}

ImportedModel as_question(ImportedModel model, const proto::Graph& source) {
  model.is_question = true;
  model.makes_text = true;  // the rest of it may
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
    for (std::size_t axis = 0; axis < model.inputs[i].shape.size(); ++axis) {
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

TensorInfo add_output(graph::Builder& b, const proto::ValueInfo& output, const Operand& result,
                      const AxisNames& input_axes) {
  const graph::Origin origin("output '" + std::string(output.name) + "'");
  b.set_origin(origin);
  if (std::holds_alternative<SequencePointer>(result) || std::holds_alternative<OptionalPointer>(result)) {
    unsupported(*origin, ": only tensors are supported as outputs");
  }
  const auto* maps = std::get_if<Maps>(&result);
  const auto [value, type] =
      maps != nullptr ? hold(b, maps->rows) : in_context([&] { return as_tensor(result); }, *origin);
  b.graph().outputs.push_back(b.cast(value, type));
  return {std::string(output.name), type, describe_output_shape(b.shape_of(value), output.type, input_axes),
          maps != nullptr ? maps->keys : nullptr};
}

}  // namespace

ImportedModel declared_model(const proto::Model& source) {
  ImportedModel model;
  model.metadata = metadata_of(source);
  model.inputs = describe_supported(listed_inputs(source.graph, false));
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
  std::vector<proto::ValueInfo> inputs = describe_inputs(source, model);
  const bool has_ranks = !model.unranked_inputs.empty() || options.feeds_initializers;
  if (has_ranks && answers.empty()) return as_question(std::move(model), source.graph);
  settle_inputs(inputs, model,
                has_ranks ? answers[0]->values<std::int64_t>() : std::span<const std::int64_t>());
  for (const std::size_t input : model.unranked_inputs)
    model.inputs[input].shape.resize(inputs[input].type.shape.value().size());

  graph::Builder builder(model.graph, options.evaluator);
  Region region(builder, std::span(answers).subspan(has_ranks ? 1 : 0));
  Scope scope(region);
  declare_inputs(inputs, scope);
  Taps taps(options.tracer);
  Importer importer(catalog, options.data, taps, options.random_series.get());
  Operands results;
  try {
    results = importer.lower_graph(source.graph, scope);
  } catch (const Question& question) {
    model.graph.outputs = {question.value};
    taps.mute();
  }
  model.lowest_precision = importer.lowest_precision();
  model.external_bytes = importer.external_data().bytes_read();
  model.makes_text = region.makes_text();
  if (results.empty()) return as_question(std::move(model), source.graph);

  const AxisNames input_axes = name_input_axes(model);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const proto::ValueInfo& output = source.graph.outputs[i];
    const DataType type =
        model.outputs.emplace_back(add_output(builder, output, results[i], input_axes)).type;
    if (output.type.element_type != 0 && output.type.element_type != static_cast<int>(type)) {
      warn("output '", output.name, "' is ", type, ", which is not the type that the model declares");
    }
  }
  return model;
}

}  // namespace kaon::onnx
