#include "rewrite/rewriter.h"

#include <algorithm>

namespace kaon::rewrite {

Rewriter::Rewriter(const graph::Graph& old_graph, graph::Graph& new_graph, const graph::Evaluator& evaluator)
    : old_(old_graph),
      builder_(new_graph, evaluator),
      live_(live_nodes(old_graph)),
      replacements_(old_graph.nodes.size()),
      old_uses_(count_uses(old_graph, live_)) {
  new_graph.parameters = old_graph.parameters;
  new_graph.symbols = old_graph.symbols;
}

Value Rewriter::rebuild(Value old_node) {
  Values inputs = old_node->inputs;
  for (Value& input : inputs) input = (*this)[input];
  return builder_.rebuild(old_node, std::move(inputs));
}

void Rewriter::improve(const std::function<Value(Value)>& rule) {
  replace([&](Value old_node) {
    const Value node = rebuild(old_node);
    const Value better = node->is_constant ? nullptr : rule(node);
    return better != nullptr ? better : node;
  });
}

void Rewriter::replace(const std::function<Value(Value)>& rule) {
  for (const Value old_node : live_) {
    builder_.set_origin(old_node->origin);
    const Value node = replacements_[old_node->id] = rule(old_node);
    if (node == nullptr) continue;
    // A node that vanished hands its consumers to its input, and was one of that input's own.
    const bool vanished =
        std::ranges::any_of(old_node->inputs, [&](Value input) { return (*this)[input] == node; });
    count(node, uses(old_node) - static_cast<int>(vanished));
  }
  for (const Value output : old_.outputs) builder_.graph().outputs.push_back((*this)[output]);
}

void Rewriter::count(Value node, int uses) {
  new_uses_.resize(builder_.graph().nodes.size());
  new_uses_[node->id] += uses;
  // Rules look through views, and the builder merges them, so a view's consumers count for what is below it.
  for (int depth = 0; depth < 4 && uses > 1 && node->is_view(); ++depth) {
    node = node->input();
    new_uses_[node->id] = std::max(new_uses_[node->id], 1) + uses - 1;
  }
}

bool Rewriter::has_one_use(Value node) const {
  return static_cast<std::size_t>(node->id) >= new_uses_.size() || new_uses_[node->id] <= 1;
}

}  // namespace kaon::rewrite
