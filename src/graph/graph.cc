#include "graph/graph.h"

#include <algorithm>
#include <array>
#include <ostream>

#include "base/fail.h"
#include "graph/elements.h"
#include "graph/hash.h"
#include "graph/host_operation.h"
#include "kaon/text.h"

namespace kaon::graph {
namespace {

std::string_view bytes_of(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.data()), tensor.byte_size()};
}

void print_attributes(std::ostream& stream, Op op) {
  std::visit(
      [&]<class Kind>(const Kind& kind) {
        if constexpr (requires { kind.index; }) stream << ' ' << kind.index;
        if constexpr (requires { kind.op; }) stream << ' ' << name_of(kind.op);
        if constexpr (requires { kind.combine; }) {
          constexpr std::array kNames{"Assign", "Sum", "Product", "Min", "Max"};
          stream << ' ' << kNames[static_cast<std::size_t>(kind.combine)];
        }
        if constexpr (requires { kind.axis; }) stream << " axis=" << kind.axis;
        if constexpr (requires { kind.step; }) stream << " step=" << kind.step;
        if constexpr (requires { kind.order; }) stream << ' ' << Dims(kind.order.begin(), kind.order.end());
        if constexpr (requires { kind.window.axes; }) {
          for (const Window::Axis& axis : kind.window.axes) stream << ' ' << axis.taps << '/' << axis.stride;
        }
        if constexpr (requires { kind.first_symbol; }) stream << " s" << kind.first_symbol;
        if constexpr (requires { kind.expression; }) {
          for (const Expression::Entry& entry : kind.expression.entries()) {
            if (entry.kind == Expression::Entry::Kind::Operation) stream << ' ' << name_of(entry.op);
          }
        }
      },
      op);
  if (const auto dims = dims_in(op); !dims.empty()) stream << ' ' << Dims(dims.begin(), dims.end());
}

void print_bodies(std::ostream& stream, Op op) {
  for (const op::Body& body : bodies_in(op)) {
    stream << "{\n"
           << (body.failure ? text("fail: ", body.failure->what(), '\n') : text(*body.graph)) << "}\n";
  }
}

}  // namespace

bool op::Constant::operator==(const Constant& other) const {
  if (tensor == other.tensor) return true;
  return is_small(*tensor) && tensor->type() == other.tensor->type() &&
         tensor->shape() == other.tensor->shape() && bytes_of(*tensor) == bytes_of(*other.tensor);
}

bool Node::has_effects() const {
  return is<op::Bind>() || (is<op::Host>() && as<op::Host>()->operation->has_effects());
}

std::span<Dim> dims_in(Op& op) {
  if (auto* sizes = std::get_if<op::Sizes>(&op)) return sizes->elements;
  if (auto* slice = std::get_if<op::Slice>(&op)) return {&slice->start, 1};
  if (auto* wrap = std::get_if<op::WrapIndex>(&op)) return {&wrap->size, 1};
  if (auto* conv = std::get_if<op::Conv>(&op)) return conv->window.before;
  if (auto* product = std::get_if<op::IntegerProduct>(&op)) return product->window.before;
  if (auto* pool = std::get_if<op::Pool>(&op)) return pool->window.before;
  return {};
}

std::span<op::Body> bodies_in(Op& op) {
  if (auto* choice = std::get_if<op::If>(&op)) return choice->branches;
  if (auto* loop = std::get_if<op::Loop>(&op)) return {&loop->body, 1};
  return {};
}

std::vector<op::Host::Signature>& results_in(Op& op) {
  if (auto* choice = std::get_if<op::If>(&op)) return choice->results;
  if (auto* loop = std::get_if<op::Loop>(&op)) return loop->results;
  return std::get<op::Host>(op).results;
}

bool is_weights(const Op& op, std::size_t input) {
  if (std::holds_alternative<op::Recurrent>(op)) return input == 1 || input == 2;
  if (std::holds_alternative<op::IntegerProduct>(op)) return input > 0 && input < op::IntegerProduct::kZero;
  if (std::holds_alternative<op::Conv>(op)) return input == 1 || input == 2;
  return std::holds_alternative<op::Dense>(op) && (input == 1 || input == 2);
}

bool flushes_subnormals(const Op& op, DataType type) {
  const bool multiplies = std::holds_alternative<op::MatMul>(op) ||
                          std::holds_alternative<op::Attention>(op) ||
                          std::holds_alternative<op::Normalize>(op) || is_weights(op, 1);
  return multiplies && type == DataType::Float32;
}

// These have other results, or indices that must be found out of range.
bool is_idle_when_empty(const Op& op) {
  return !std::holds_alternative<op::Host>(op) && !std::holds_alternative<op::If>(op) &&
         !std::holds_alternative<op::Loop>(op) && !std::holds_alternative<op::Scatter>(op);
}

// Only the attributes that can tell many nodes of the same inputs apart need to count.
std::size_t hash_of(const Op& op) {
  std::size_t hash = op.index();
  std::visit(
      [&]<class Kind>(const Kind& kind) {
        if constexpr (requires { kind.index; }) hash = mix(hash, kind.index);
        if constexpr (requires { kind.start; }) hash = mix(hash, kind.start.hash());
        if constexpr (requires { kind.size; }) hash = mix(hash, kind.size.hash());
        if constexpr (requires { kind.tensor; }) {
          hash = mix(hash, is_small(*kind.tensor) ? std::hash<std::string_view>()(bytes_of(*kind.tensor))
                                                  : std::hash<TensorPointer>()(kind.tensor));
        }
        if constexpr (requires { kind.elements; }) {
          for (const Dim& element : kind.elements) hash = mix(hash, element.hash());
        }
        if constexpr (requires { kind.expression; }) {
          for (const Expression::Entry& entry : kind.expression.entries()) {
            hash = mix(mix(hash, entry.bits), static_cast<std::size_t>(entry.op));
          }
        }
      },
      op);
  return hash;
}

std::string_view name_of(const Op& op) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"Input",     "Constant",  "Sizes", "Iota",           "Reshape",   "Transpose", "Slice",
       "Broadcast", "Concat",    "Apply", "Reduce",         "Cumulate",  "Softmax",   "Normalize",
       "MatMul",    "Conv",      "Pool",  "IntegerProduct", "Gather",    "Scatter",   "WrapIndex",
       "TopK",      "Compact",   "Trees", "Bind",           "Host",      "If",        "Loop",
       "Result",    "Recurrent", "Map",   "Dense",          "GatherAdd", "Attention"});
  static_assert(kNames.size() == std::variant_size_v<Op>);
  return kNames[op.index()];
}

std::string to_string(const Op& op) {
  std::ostringstream stream;
  stream << name_of(op);
  print_attributes(stream, op);
  return stream.str();
}

Values live_nodes(const Graph& graph) {
  Values all;
  all.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes.all()) all.push_back(&node);
  return live_among(graph, all);
}

Values live_among(const Graph& graph, const Values& nodes) {
  std::vector<std::uint8_t> needed(graph.nodes.size());
  for (const Value output : graph.outputs) needed[output->id] = 1;
  Values live;
  live.reserve(nodes.size());
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (needed[(*node)->id] == 0 && !(*node)->has_effects()) continue;
    live.push_back(*node);
    for (const Value input : (*node)->inputs) needed[input->id] = 1;
  }
  std::ranges::reverse(live);
  return live;
}

std::vector<int> count_uses(const Graph& graph, const Values& live) {
  std::vector<int> uses(graph.nodes.size());
  for (const Value output : graph.outputs) ++uses[output->id];
  for (const Value node : live) {
    for (const Value input : node->inputs) ++uses[input->id];
  }
  return uses;
}

std::ostream& operator<<(std::ostream& stream, const Graph& graph) {
  for (const Value node : live_nodes(graph)) {
    stream << '%' << node->id << " = " << to_string(node->op);
    for (const Value input : node->inputs) stream << " %" << input->id;
    stream << " : " << node->type << graph.symbols.simplify(node->shape);
    if (node->origin && !node->is_constant) stream << "  # " << printable(to_string(node->origin.nodes()));
    stream << '\n';
    print_bodies(stream, node->op);
  }
  stream << "return";
  for (const Value output : graph.outputs) stream << " %" << output->id;
  return stream << '\n';
}

}  // namespace kaon::graph
