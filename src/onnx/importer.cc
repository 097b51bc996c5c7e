#include "onnx/importer.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/type_traits.h"
#include "onnx/custom_node.h"
#include "onnx/error_context.h"
#include "onnx/node_context.h"
#include "onnx/node_order.h"
#include "onnx/tensor_data.h"

namespace kaon::onnx {
namespace {

// An import goes on after an error in a branch.
class Nested {
 public:
  explicit Nested(int& depth) : depth_(++depth) {}
  ~Nested() { --depth_; }
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;

 private:
  int& depth_;
};

template <class Source>
Operand load_initializer(std::string_view name, const Source& source, ExternalData& external_data,
                         graph::Builder& builder) {
  try {
    const auto load = [&] { return hold(builder, builder.constant(load_tensor(source, external_data))); };
    return in_context(load, "initializer '", name, "'");
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) throw;
    if constexpr (std::is_same_v<Source, proto::Tensor>) {
      return Unavailable{
          error, in_context([&] { return load_widened(source, external_data); }, "initializer '", name, "'")};
    }
    return Unavailable{error};
  }
}

}  // namespace

Operands Importer::lower_graph(const proto::Graph& graph, Scope& scope) {
  define_initializers(graph, scope);
  lower_nodes(graph.nodes, scope);
  Operands outputs;
  for (const proto::ValueInfo& output : graph.outputs) {
    outputs.push_back(in_context([&] { return scope.find(output.name); }, "output ", outputs.size()));
  }
  return outputs;
}

void Importer::note_precision(DataType type) {
  using enum DataType;
  constexpr std::array kCoarsestFirst = {Int8, BFloat16, Float16, Float32};
  if (std::ranges::find(kCoarsestFirst, type) < std::ranges::find(kCoarsestFirst, lowest_precision_)) {
    lowest_precision_ = type;
  }
}

HostPointer Importer::series_of(const std::string& node, HostPointer fresh) {
  if (series_ == nullptr) return fresh;
  return series_->try_emplace({node, series_begun_[node]++}, std::move(fresh)).first->second;
}

void Importer::define_initializers(const proto::Graph& graph, Scope& scope) {
  const auto define = [&](std::string_view name, const auto& source) {
    if (scope.defines(name)) return;
    scope.define(name, load_initializer(name, source, external_data_, scope.builder()));
  };
  // Of two with one name the last counts, as in ONNX Runtime.
  for (const auto& tensor : std::views::reverse(graph.initializers)) define(tensor.name, tensor);
  for (const auto& tensor : graph.sparse_initializers) define(tensor.values.name, tensor);
}

void Importer::lower_nodes(std::span<const proto::Node> nodes, Scope& scope) {
  // The catalog's own count cannot see how often a body is lowered.
  nodes_lowered_ += std::ssize(nodes);
  check_expansion(nodes_lowered_, nesting_);
  const Nested nested(nesting_);
  for (const proto::Node* node : running_order(nodes)) {
    const std::int64_t position = next_position_++;
    const graph::Origin origin(identify(*node, position));
    in_context([&] { lower_node(*node, origin, scope); }, *origin);
    if (taps_.is_on()) tap_outputs(*node, identify(*node, position), scope);
  }
}

void Importer::lower_node(const proto::Node& node, const graph::Origin& origin, Scope& scope) {
  scope.builder().set_origin(origin);
  Operands inputs;
  inputs.reserve(node.inputs.size());
  for (const std::string_view name : node.inputs) inputs.push_back(scope.find(name));

  const Catalog::Meaning meaning = catalog_.resolve(node, scope.function());
  Operands outputs;
  if (meaning.function != nullptr) {
    outputs = call({meaning.function, &node, &scope}, std::move(inputs));
  } else {
    if (!meaning.custom && meaning.entry == nullptr) unsupported(kMissingOperator);
    NodeContext context(*this, scope, node, origin, meaning.version, std::move(inputs));
    outputs = meaning.custom ? lower_custom(meaning.custom, node, context) : context.lower(*meaning.entry);
  }

  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (const auto* tensor = std::get_if<TypedValue>(&outputs[i]); tensor && is_half(tensor->type)) {
      note_precision(tensor->type);
    }
    scope.define(node.outputs[i], std::move(outputs[i]));
  }
}

void Importer::tap_outputs(const proto::Node& node, const ModelNode& identity, const Scope& scope) const {
  for (const std::string_view name : node.outputs) {
    const Operand output = scope.find(name);
    if (const auto* tensor = std::get_if<TypedValue>(&output))
      taps_.add(scope.builder(), identity, name, tensor->value);
  }
}

Operands Importer::call(const Scope::Call& call, Operands arguments) {
  const proto::Function& function = *call.function;
  if (arguments.size() > function.inputs.size() || call.node->outputs.size() > function.outputs.size()) {
    invalid_model("the function has ", function.inputs.size(), " inputs and ", function.outputs.size(),
                  " outputs, but the call has ", arguments.size(), " and ", call.node->outputs.size());
  }
  arguments.resize(function.inputs.size());
  Scope body(call.caller->region(), call);
  for (std::size_t i = 0; i < arguments.size(); ++i) body.define(function.inputs[i], std::move(arguments[i]));
  lower_nodes(function.nodes, body);
  Operands outputs;
  for (const std::string_view name : function.outputs) outputs.push_back(body.find(name));
  return outputs;
}

}  // namespace kaon::onnx
