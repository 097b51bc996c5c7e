#include "rewrite/lineage.h"

#include <vector>

namespace kaon::rewrite {
namespace {

// Views are left out. They cost nothing, and one that sinks through a model would collect all of it.
bool computes(graph::Value node) { return !node->is_constant && !node->is_view(); }

}  // namespace

void merge_origins(graph::Graph& graph, std::span<const Succession> successions, const graph::Values& live) {
  std::vector<bool> is_live(graph.nodes.size());
  for (const graph::Value node : live) is_live[node->id] = true;
  const auto survives = [&](graph::Value node) {
    while (node != nullptr && !is_live[node->id] && node->is_view()) node = node->input();
    return node != nullptr && is_live[node->id];
  };

  std::vector<graph::Origin> bequests(graph.nodes.size());  // by old node
  for (const auto& [old_node, replacement, first_made, end_made] : successions) {
    if (old_node->is_constant) continue;
    graph::Origin inherited;
    for (const graph::Value input : old_node->inputs) inherited = inherited.with(bequests[input->id]);
    for (std::size_t id = first_made; id < end_made; ++id) {
      graph::Node& made = graph.nodes[id];
      if (is_live[id] && computes(&made)) made.origin = made.origin.with(inherited);
    }
    if (!survives(replacement))
      bequests[old_node->id] = computes(old_node) ? old_node->origin.with(inherited) : inherited;
  }
}

}  // namespace kaon::rewrite
