#include "rewrite/rewriter.h"

#include <algorithm>
#include <utility>

namespace kaon::rewrite {

Rewriter::Rewriter(const graph::Graph& source, const graph::Evaluator& evaluator, RewriteFilter filter)
    : builder_(graph_, evaluator), filter_(std::move(filter)), replacements_(source.nodes.size()) {
  graph_.parameters = source.parameters;
  graph_.symbols = source.symbols;
  const Values nodes = live_nodes(source);
  for (const Value node : nodes) {
    Values inputs = node->inputs;
    for (Value& input : inputs) input = (*this)[input];
    replacements_[node->id] = builder_.rebuild(node, std::move(inputs));
  }
  end_pass(nodes, source.outputs);
  replacements_.assign(graph_.nodes.size(), nullptr);
}

graph::Graph Rewriter::finish() && {
  graph::Graph result;
  result.parameters = std::move(graph_.parameters);
  result.symbols = std::move(graph_.symbols);
  for (const Value live : live_) {
    graph::Node& node = result.nodes.add(std::move(graph_.nodes[live->id]));
    for (Value& input : node.inputs) input = (*this)[input];
    node.id = static_cast<int>(result.nodes.size()) - 1;
    replacements_[live->id] = &node;
  }
  for (const Value output : graph_.outputs) result.outputs.push_back((*this)[output]);
  return result;
}

Value Rewriter::rebuild(Value old_node) {
  if (std::ranges::all_of(old_node->inputs, [this](Value input) { return (*this)[input] == input; }))
    return old_node;
  Values inputs = old_node->inputs;
  for (Value& input : inputs) input = (*this)[input];
  return builder_.rebuild(old_node, std::move(inputs));
}

void Rewriter::improve(const std::function<Value(Value)>& rule) {
  replace([&](Value old_node) {
    const Value node = rebuild(old_node);
    const Value better = node->is_constant ? nullptr : rule(node);
    if (better == nullptr || better == node) return node;
    return !filter_ || filter_({pass_, old_node->origin.nodes()}) ? better : node;
  });
}

void Rewriter::replace(const std::function<Value(Value)>& rule) {
  successions_.clear();
  bool has_changed = false;
  for (const Value old_node : live_) {
    builder_.set_origin(old_node->origin);
    const std::size_t first_made = graph_.nodes.size();
    const Value node = replacements_[old_node->id] = rule(old_node);
    successions_.push_back({old_node, node, first_made, graph_.nodes.size()});
    has_changed |= node != old_node;
    if (node == nullptr) continue;
    // A node that vanished hands its consumers to its input, and was one of that input's own.
    const bool vanished = node != old_node && std::ranges::any_of(old_node->inputs, [&](Value input) {
                            return (*this)[input] == node;
                          });
    count(node, uses(old_node) - static_cast<int>(vanished));
  }
  if (has_changed) {
    end_pass(live_, graph_.outputs);
    merge_origins(graph_, successions_, live_);
  }
  replacements_.assign(graph_.nodes.size(), nullptr);
  old_uses_.resize(graph_.nodes.size());
  new_uses_.clear();
}

// The replacements, each after whatever a rule has made for it. That may be a long chain, so no recursion.
Values Rewriter::in_order(const Values& old_nodes) const {
  Values placed, waiting;
  placed.reserve(old_nodes.size());
  std::vector<std::uint8_t> marks(graph_.nodes.size());
  const auto is_placed = [&](Value x) { return marks[x->id] != 0; };
  for (const Value old_node : old_nodes) {
    for (Value node = (*this)[old_node]; node != nullptr && !is_placed(node);) {
      if (const auto input = std::ranges::find_if_not(node->inputs, is_placed); input != node->inputs.end()) {
        waiting.push_back(std::exchange(node, *input));
        continue;
      }
      marks[node->id] = 1;
      placed.push_back(node);
      if (waiting.empty()) break;
      node = waiting.back();
      waiting.pop_back();
    }
  }
  return placed;
}

void Rewriter::end_pass(const Values& old_nodes, const Values& old_outputs) {
  const Values placed = in_order(old_nodes);
  Values outputs = old_outputs;
  for (Value& output : outputs) output = (*this)[output];
  graph_.outputs = std::move(outputs);
  live_ = live_among(graph_, placed);
  old_uses_ = count_uses(graph_, live_);
}

void Rewriter::count(Value node, int uses) {
  if (static_cast<std::size_t>(node->id) >= new_uses_.size()) new_uses_.resize(graph_.nodes.size());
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
