#include "onnx/node_context.h"

#include "onnx/element_type.h"
#include "onnx/error_context.h"
#include "onnx/importer.h"
#include "onnx/string_operators.h"

namespace kaon::onnx {
namespace {

using graph::Dims;
using graph::Value;

graph::TensorPointer data_of(Region& region, Value x, std::string_view role) {
  graph::TensorPointer data = region.ask(x);
  if (!data) unsupported(role, " must not be computed inside a loop");
  return data;
}

}  // namespace

NodeContext::NodeContext(Importer& importer, const Scope& scope, const proto::Node& node,
                         graph::Origin origin, int version, Operands inputs)
    : importer_(importer),
      scope_(scope),
      node_(node),
      origin_(std::move(origin)),
      version_(version),
      inputs_(std::move(inputs)),
      outputs_(node.outputs.size()) {}

Operands NodeContext::lower(const Operator& entry) {
  op_type_ = entry.name;
  for (const Operand& operand : inputs_) {
    const auto* tensor = std::get_if<TypedValue>(&operand);
    if (tensor != nullptr && tensor->type == DataType::String && !takes_strings(entry)) {
      unsupported("this operator is not supported on strings");
    }
  }
  if (const Value result = entry.lower(*this, builder())) set_output(0, result);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (has_output(i) && std::holds_alternative<Absent>(outputs_[i])) {
      outputs_[i] =
          Unavailable{{ErrorCode::Unsupported, text("output ", i, " of ", *origin_, " is not supported")}};
    }
  }
  return std::move(outputs_);
}

Operands NodeContext::lower_instead(const Operator& entry, int version, Operands inputs) const {
  return NodeContext(importer_, scope_, node_, origin_, version, std::move(inputs)).lower(entry);
}

graph::Builder& NodeContext::builder() const { return scope_.builder(); }

HostPointer NodeContext::shared_among_variants(HostPointer fresh, std::string_view seed) const {
  return importer_.series_of(text(*origin_, " seeded ", seed), std::move(fresh));
}

Region& NodeContext::region() const { return scope_.region(); }

bool NodeContext::has_input(std::size_t index) const {
  return index < inputs_.size() && !std::holds_alternative<Absent>(inputs_[index]);
}

const Operand& NodeContext::operand(std::size_t index) const {
  if (!has_input(index)) invalid_model("input ", index, " is missing");
  return inputs_[index];
}

Value NodeContext::input(std::size_t index, int rank) const {
  const Value value = input(index);
  if (value->rank() != rank) invalid_model("input ", index, " has ", value->rank(), " axes, expected ", rank);
  return value;
}

graph::Values NodeContext::inputs() const {
  graph::Values values = {input(0)};
  for (std::size_t i = 1; i < inputs_.size(); ++i) values.push_back(input(i));
  return values;
}

Dims NodeContext::sizes_input(std::size_t index, graph::Interval range) const {
  const Value value = input(index);
  if (!is_integer(value->type)) invalid_model("input ", index, " is ", value->type, ", expected integers");
  if (builder().simplify(value->element_count()).is_constant()) return builder().read_elements(value, range);
  const std::int64_t count = structural_size(value->element_count(), text("the length of input ", index));
  return builder().read_elements(builder().reshape(value, {count}), range);
}

Dims NodeContext::sizes(std::string_view attribute, std::size_t index, graph::Interval range) const {
  if (!has_attribute(attribute)) return sizes_input(index, range);
  const Ints values = ints_attribute(attribute);
  for (const std::int64_t value : values) {
    if (value < range.low || value > range.high) {
      invalid_model("the attribute '", attribute, "' holds ", value, ", which is out of range");
    }
  }
  return {values.begin(), values.end()};
}

graph::TensorPointer NodeContext::structural_input(std::size_t index, DataType type,
                                                   std::string_view role) const {
  graph::Builder& b = builder();
  Value value = input(index);
  if (b.same(value->element_count(), 0)) return std::make_shared<const Tensor>(type, Shape{0});
  if (!value->is_constant) value = b.constant(data_of(region(), value, role));
  return b.evaluate(b.cast(value, type));
}

std::int64_t NodeContext::structural_size(const graph::Dim& size, std::string_view role) const {
  const std::int64_t value = data_of(region(), builder().size(size), role)->values<std::int64_t>()[0];
  builder().require_equal(size, value, role);
  return value;
}

double NodeContext::structural_number(std::size_t index, std::string_view role) const {
  const graph::TensorPointer tensor = structural_input(index, DataType::Float64, role);
  if (tensor->size() != 1) invalid_model(role, " has ", tensor->size(), " elements, expected 1");
  return tensor->values<double>()[0];
}

std::optional<Ints> NodeContext::structural_ints(std::string_view attribute, std::size_t index) const {
  if (has_attribute(attribute)) return ints_attribute(attribute);
  if (!has_input(index)) return std::nullopt;
  const graph::TensorPointer tensor =
      structural_input(index, DataType::Int64, std::string("the ").append(attribute));
  const auto values = tensor->values<std::int64_t>();
  return Ints(values.begin(), values.end());
}

Operands NodeContext::lower_subgraph(std::string_view name, Region& region, Operands arguments) const {
  const proto::Graph& graph = graph_attribute(name);
  if (arguments.size() > graph.inputs.size()) {
    invalid_model(name, " has ", graph.inputs.size(), " inputs, expected ", arguments.size());
  }
  Scope inner(region, scope_.find_attribute(node_, name).scope);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    inner.define(graph.inputs[i].name, std::move(arguments[i]));
  Operands results = in_context([&] { return importer_.lower_graph(graph, inner); }, name);
  // An error in a body gets this node's name on its way out.
  region.builder().set_origin(&region == &scope_.region() ? origin_ : graph::Origin());
  return results;
}

bool NodeContext::has_output(std::size_t index) const {
  return index < outputs_.size() && !node_.outputs[index].empty();
}

void NodeContext::set_output(std::size_t index, Value value) {
  DataType type = value->type;
  for (const Operand& operand : inputs_) {
    const auto* tensor = std::get_if<TypedValue>(&operand);
    if (tensor == nullptr || !is_floating(tensor->type)) continue;
    if (tensor->value->type == type) type = tensor->type;
    break;
  }
  set_output(index, TypedValue{value, type});
}

void NodeContext::set_output(std::size_t index, Operand operand) {
  if (index < outputs_.size()) outputs_[index] = std::move(operand);
}

void NodeContext::set_outputs(Operands operands) {
  if (operands.size() < outputs_.size()) {
    invalid_model("the node has ", outputs_.size(), " outputs, expected ", operands.size());
  }
  operands.resize(outputs_.size());
  outputs_ = std::move(operands);
}

void NodeContext::set_output(std::size_t index, Value value, DataType type) {
  set_output(index, hold(builder(), builder().cast(value, type)));
}

void NodeContext::note_precision(DataType type) const { importer_.note_precision(type); }

int to_axis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) invalid_model("axis ", axis, " is out of range for ", rank, " axes");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> to_axes(std::span<const std::int64_t> axes, int rank) {
  std::vector<int> result;
  std::vector<bool> seen(rank);
  for (const std::int64_t axis : axes) {
    result.push_back(to_axis(axis, rank));
    if (seen[result.back()]) invalid_model("axis ", axis, " is given twice");
    seen[result.back()] = true;
  }
  return result;
}

}  // namespace kaon::onnx
