#include "report/refusals.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <unordered_set>

#include "onnx/element_type.h"
#include "onnx/error_context.h"
#include "onnx/importer.h"
#include "onnx/node_order.h"

namespace kaon::report {
namespace {

namespace proto = onnx::proto;
using onnx::Operand;
using onnx::Scope;

// Nothing tells what a refused node would give, so its first input stands in for its outputs. Refusals turn
// on attributes and types, and seldom on shapes; those that follow such a guess are marked all the same.
class Survey {
 public:
  explicit Survey(const OpenedModel& model)
      : catalog_(model.proto(), model.import_options().custom_operators),
        importer_(catalog_, model.import_options().data, taps_),
        builder_(graph_, model.import_options().evaluator) {}

  std::vector<std::string> run(const proto::Graph& graph) && {
    Scope scope(region_);
    for (const proto::ValueInfo& input : graph.inputs) check_port(input, "input");
    attempt([&] { visit(graph, scope, {}, ""); }, "", false);
    for (const proto::ValueInfo& output : graph.outputs) {
      // ZipMap's sequence of maps is given as a tensor.
      if (output.type.content.empty() || output.type.content[0].kind != proto::Type::Kind::Map)
        check_port(output, "output");
    }
    std::ranges::move(deferred_refusals(graph_), std::back_inserter(found_));
    return std::move(found_);
  }

 private:
  void check_port(const proto::ValueInfo& port, std::string_view role) {
    using enum proto::Type::Kind;
    if (port.type.kind != Tensor && port.type.kind != Unknown) {
      found_.push_back(text(role, " '", port.name, "': only tensors are supported as ", role, "s"));
    } else if (port.type.element_type != 0) {
      attempt(
          [&] {
            onnx::in_context([&] { onnx::to_data_type(port.type.element_type); }, role, " '", port.name, "'");
          },
          "", false);
    }
  }

  // `given` are the inputs of the node that holds the graph, and `outer` is that node's own refusal.
  void visit(const proto::Graph& graph, Scope& scope, const proto::Names& given, const std::string& outer) {
    const proto::Graph constants{.initializers = graph.initializers,
                                 .sparse_initializers = graph.sparse_initializers};
    attempt([&] { importer_.lower_graph(constants, scope); }, outer, false);
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
      const auto& [name, type] = graph.inputs[i];
      if (scope.defines(name)) continue;
      if (type.kind != proto::Type::Kind::Tensor || !type.shape ||
          !onnx::is_supported_type(type.element_type)) {
        guess(name, i < given.size() ? given[i] : "", scope);
        continue;
      }
      std::vector<std::optional<std::int64_t>> sizes;
      for (const proto::Axis& axis : *type.shape) sizes.push_back(axis.size);
      scope.define(
          name, onnx::hold(builder_, builder_.parameter("", onnx::to_data_type(type.element_type), sizes)));
    }
    visit(graph.nodes, scope, outer);
  }

  void visit(std::span<const proto::Node> nodes, Scope& scope, const std::string& outer) {
    for (const proto::Node* node : onnx::running_order(nodes)) {
      const bool is_doubtful =
          std::ranges::any_of(node->inputs, [&](auto name) { return guessed_.contains(name); });
      if (is_doubtful) guessed_.insert(node->outputs.begin(), node->outputs.end());
      const std::optional<std::string> refusal =
          attempt([&] { importer_.lower_graph({.nodes = {*node}}, scope); }, outer, is_doubtful);
      if (!refusal) continue;
      visit_inside(*node, scope, *refusal);
      for (const std::string_view output : node->outputs)
        guess(output, node->inputs.empty() ? "" : node->inputs[0], scope);
    }
  }

  void visit_inside(const proto::Node& node, const Scope& scope, const std::string& refusal) {
    for (const proto::Attribute& attribute : node.attributes) {
      for (const proto::Graph& body : attribute.graphs) {
        Scope inner(region_, &scope);
        visit(body, inner, node.inputs, refusal);
      }
    }
    const Scope::Call call{catalog_.resolve(node, scope.function()).function, &node, &scope};
    if (call.function == nullptr || !visited_.insert(call.function).second) return;
    Scope body(region_, call);
    for (std::size_t i = 0; i < call.function->inputs.size(); ++i)
      body.define(call.function->inputs[i], scope.find(i < node.inputs.size() ? node.inputs[i] : ""));
    visit(call.function->nodes, body, refusal);
  }

  void guess(std::string_view name, std::string_view like, Scope& scope) {
    if (name.empty() || scope.defines(name)) return;
    Operand operand = scope.find(like);
    if (!std::holds_alternative<onnx::TypedValue>(operand))
      operand = onnx::hold(builder_, builder_.parameter("", DataType::Float32, {std::nullopt, std::nullopt}));
    scope.define(name, std::move(operand));
    guessed_.insert(name);
  }

  // Returns why `work` failed, if it did.
  template <class Work>
  std::optional<std::string> attempt(const Work& work, const std::string& outer, bool is_doubtful) {
    try {
      work();
      return std::nullopt;
    } catch (const onnx::Question&) {
      return "";
    } catch (const Error& error) {
      std::string message = error.what();
      if (error.code() == ErrorCode::Unsupported && !outer.ends_with(message) &&
          !message.ends_with(onnx::kMissingOperator))
        found_.push_back(is_doubtful ? message + " (with its inputs guessed)" : message);
      return message;
    }
  }

  const onnx::Catalog catalog_;
  const onnx::Taps taps_{onnx::Tracer()};
  onnx::Importer importer_;
  graph::Graph graph_;
  graph::Builder builder_;
  onnx::Region region_{builder_, {}};
  std::unordered_set<std::string_view> guessed_;
  std::set<const proto::Function*> visited_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> find_refusals(const OpenedModel& model) {
  return Survey(model).run(model.proto().graph);
}

std::vector<std::string> deferred_refusals(const graph::Graph& graph) {
  std::vector<std::string> found;
  for (const graph::Node& node : graph.nodes.all()) {
    if (!node.is<graph::op::If>() && !node.is<graph::op::Loop>()) continue;
    graph::Op op = node.op;
    for (const graph::op::Body& body : graph::bodies_in(op)) {
      if (body.graph) {
        std::ranges::move(deferred_refusals(*body.graph), std::back_inserter(found));
      } else if (body.failure->code() == ErrorCode::Unsupported &&
                 !std::string_view(body.failure->what()).ends_with(onnx::kMissingOperator)) {
        found.push_back(text(*node.origin, ": ", body.failure->what()));
      }
    }
  }
  return found;
}

}  // namespace kaon::report
