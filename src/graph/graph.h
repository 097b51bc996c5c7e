// The core graph: immutable nodes with one result each, in an order in which they can run.
#pragma once

#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/stable_list.h"
#include "graph/dim.h"
#include "graph/ops.h"
#include "graph/origin.h"
#include "graph/symbols.h"

namespace kaon::graph {

struct Node;
using Value = const Node*;
using Values = SmallVector<Value, 4>;

struct Node {
  // For the builder. Each part is moved once, which adds up in a large graph.
  Node(Op&& kind, Values&& operands, DataType element_type, Dims&& sizes, Origin source, int position,
       bool is_fixed)
      : op(std::move(kind)),
        inputs(std::move(operands)),
        type(element_type),
        shape(std::move(sizes)),
        origin(std::move(source)),
        id(position),
        is_constant(is_fixed) {}

  Op op;
  Values inputs;
  DataType type;
  Dims shape;
  Origin origin;
  int id;            // position in the graph
  bool is_constant;  // depends on no input and no symbol

  int rank() const { return static_cast<int>(shape.size()); }
  Dim element_count() const { return product(shape); }
  Value input(std::size_t index = 0) const { return inputs[index]; }

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&op);
  }
  template <class Kind>
  bool is() const {
    return std::holds_alternative<Kind>(op);
  }
  bool applies(ScalarOp scalar_op) const { return is<op::Apply>() && as<op::Apply>()->op == scalar_op; }
  bool is_view() const {
    return is<op::Reshape>() || is<op::Transpose>() || is<op::Slice>() || is<op::Broadcast>();
  }
  // What is below a Broadcast; otherwise the node itself.
  Value unbroadcast() const { return is<op::Broadcast>() ? input() : this; }
  // Whether it must run even if nothing reads it.
  bool has_effects() const;
};

// What a caller passes. Each axis is a constant, or a symbol of its own that the call binds.
struct Parameter {
  std::string name;
  DataType type;
  Dims shape;
};

struct Graph {
  Graph() = default;
  // Nodes point at each other, so a graph moves but does not copy.
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;

  StableList<Node> nodes;
  std::vector<Parameter> parameters;
  Values outputs;
  Symbols symbols;
};

// The nodes that a run needs, in order.
Values live_nodes(const Graph& graph);
// The same, of `nodes`, which have each input before its readers.
Values live_among(const Graph& graph, const Values& nodes);

// For each node id, how many live nodes and outputs read it.
std::vector<int> count_uses(const Graph& graph, const Values& live);

// The sizes among an operation's attributes.
std::span<Dim> dims_in(Op& op);
std::span<op::Body> bodies_in(Op& op);
// `op` is a Host, an If or a Loop.
std::vector<op::Host::Signature>& results_in(Op& op);
// Whether this input is a constant that back ends put into their own layout at load.
bool is_weights(const Op& op, std::size_t input);
// Whether it takes subnormal operands and results as zero. Sums of products do: that moves them by under
// 1e-37 a term, where some CPUs would take a hundred times as long. All else keeps them, for Log and Div.
bool flushes_subnormals(const Op& op, DataType type);
// Whether there is nothing to do when its result is empty, however many rows or how long an input it has.
bool is_idle_when_empty(const Op& op);
// Equal operations have equal hashes.
std::size_t hash_of(const Op& op);
std::string_view name_of(const Op& op);
// With its attributes: "Reduce Sum axis=1".
std::string to_string(const Op& op);
// One line for each live node.
std::ostream& operator<<(std::ostream& stream, const Graph& graph);

}  // namespace kaon::graph
