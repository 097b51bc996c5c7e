// Joins connected elementwise operations of one shape into a Map. Nothing is computed twice: a node joins
// only if all its consumers are in the same Map.
#include <unordered_map>

#include "rewrite/expression_builder.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

struct Cluster {
  Values members;          // the result first
  std::size_t leaves = 1;  // at most
};

std::unordered_map<Value, Cluster> find_clusters(const Rewriter& rewriter, Values& root_of) {
  // For each node, the one cluster of the consumers seen so far, and how many of them are in it.
  Values wanted_by(root_of.size());
  std::vector<int> wanted(root_of.size());
  std::unordered_map<Value, Cluster> clusters;
  for (auto it = rewriter.old_nodes().rbegin(); it != rewriter.old_nodes().rend(); ++it) {
    const Value node = *it;
    if (!node->is<op::Apply>()) continue;
    Value root = wanted[node->id] == rewriter.uses(node) ? wanted_by[node->id] : nullptr;
    const std::size_t new_leaves = node->inputs.size() - 1;
    if (root != nullptr) {
      const Cluster& cluster = clusters[root];
      const std::size_t leaves = cluster.leaves + new_leaves;
      const bool fits = leaves <= graph::Expression::kMaxOperands &&
                        leaves + cluster.members.size() < graph::Expression::kMaxEntries;
      if (!fits || node->shape != root->shape) root = nullptr;
    }
    root = root_of[node->id] = root != nullptr ? root : node;
    clusters[root].members.push_back(node);
    clusters[root].leaves += new_leaves;
    for (const Value input : node->inputs) {
      if (wanted_by[input->id] == nullptr) wanted_by[input->id] = root;
      if (wanted_by[input->id] == root) ++wanted[input->id];
    }
  }
  return clusters;
}

}  // namespace

void fuse_maps(Rewriter& rewriter) {
  Builder& b = rewriter.builder();
  Values root_of(rewriter.old_graph().nodes.size());
  const std::unordered_map<Value, Cluster> clusters = find_clusters(rewriter, root_of);
  std::vector<int> entry_of(root_of.size());
  rewriter.replace([&](Value node) -> Value {
    if (root_of[node->id] == nullptr) return rewriter.rebuild(node);
    if (root_of[node->id] != node) return nullptr;
    ExpressionBuilder map;
    const Values& members = clusters.at(node).members;
    for (auto member = members.rbegin(); member != members.rend(); ++member) {
      std::vector<int> arguments;
      for (const Value input : (*member)->inputs) {
        arguments.push_back(root_of[input->id] == node ? entry_of[input->id] : map.leaf(b, rewriter[input]));
      }
      entry_of[(*member)->id] =
          map.expression.operation((*member)->as<op::Apply>()->op, arguments, (*member)->type);
    }
    return b.emit(op::Map{std::move(map.expression)}, std::move(map.operands), node->type, node->shape);
  });
}

}  // namespace kaon::rewrite
