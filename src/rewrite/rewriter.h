// A pass gives each node of the graph a replacement, mostly itself. Nodes never change, so a rule cannot harm
// a value's other consumers: at worst it computes something twice, which is why rules ask `has_one_use`.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "graph/builder.h"
#include "rewrite/lineage.h"
#include "rewrite/rewrite.h"

namespace kaon::rewrite {

using graph::Builder;
using graph::Dim;
using graph::Dims;
using graph::Value;
using graph::Values;
namespace op = graph::op;

class Rewriter {
 public:
  // Works on a copy, in which sizes that `source` learned late to be equal are spelled alike.
  Rewriter(const graph::Graph& source, const graph::Evaluator& evaluator, RewriteFilter filter = {});
  // The graph without the nodes that passes have left behind.
  graph::Graph finish() &&;

  void begin_pass(std::string_view name) { pass_ = name; }
  const RewriteFilter& filter() const { return filter_; }
  Builder& builder() { return builder_; }
  // Its outputs are old during a pass. It holds dead nodes too, and `old_nodes` gives the order.
  const graph::Graph& old_graph() const { return graph_; }
  const Values& old_nodes() const { return live_; }

  // Whether a live node is of one of these kinds. Asking is far quicker than a pass that finds nothing.
  template <class... Kinds>
  bool has() const {
    return std::ranges::any_of(live_, [](Value node) { return (node->is<Kinds>() || ...); });
  }

  // Shows `rule` each node that is not constant, rebuilt on its new inputs. It returns a better value, or
  // null. The filter may turn that value down.
  void improve(const std::function<Value(Value node)>& rule);
  // Shows `rule` each old node. It returns the new value, or null for a node that no other will ask for.
  void replace(const std::function<Value(Value old_node)>& rule);

  // The new value of an old node.
  Value operator[](Value old_node) const { return replacements_[old_node->id]; }
  Value rebuild(Value old_node);
  // Of a new value.
  bool has_one_use(Value node) const;
  // Of an old node.
  int uses(Value old_node) const { return old_uses_[old_node->id]; }

 private:
  void count(Value node, int uses);
  Values in_order(const Values& old_nodes) const;
  void end_pass(const Values& old_nodes, const Values& old_outputs);

  graph::Graph graph_;
  Builder builder_;
  RewriteFilter filter_;
  std::string_view pass_;
  Values live_;
  std::vector<Succession> successions_;
  Values replacements_;
  std::vector<int> old_uses_;
  std::vector<int> new_uses_;
};

}  // namespace kaon::rewrite
