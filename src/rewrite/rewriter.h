// A pass builds a new graph from the old one, node by node. Nodes never change, so a rule cannot harm a
// value's other consumers: at worst it computes something twice, which is why rules ask `has_one_use`.
#pragma once

#include <functional>
#include <vector>

#include "graph/builder.h"

namespace kaon::rewrite {

using graph::Builder;
using graph::Dim;
using graph::Dims;
using graph::Value;
using graph::Values;
namespace op = graph::op;

class Rewriter {
 public:
  Rewriter(const graph::Graph& old_graph, graph::Graph& new_graph, const graph::Evaluator& evaluator);

  Builder& builder() { return builder_; }
  const graph::Graph& old_graph() const { return old_; }
  const Values& old_nodes() const { return live_; }

  // Shows `rule` each node that is not constant, rebuilt on its new inputs. It returns a better value, or
  // null.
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

  const graph::Graph& old_;
  Builder builder_;
  Values live_;
  Values replacements_;
  std::vector<int> old_uses_;
  std::vector<int> new_uses_;
};

}  // namespace kaon::rewrite
