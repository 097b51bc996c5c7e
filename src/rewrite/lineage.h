// Hands the origins of the nodes that a pass has absorbed to the nodes that now do their work. No rule says
// what it absorbs: that is whatever lay before the node that it replaced, and is dead after the pass.
#pragma once

#include <span>

#include "graph/graph.h"

namespace kaon::rewrite {

struct Succession {
  graph::Value old_node;
  graph::Value replacement;  // or null
  // The ids of the nodes that were made for it.
  std::size_t first_made;
  std::size_t end_made;
};

// `successions` are in the old nodes' order.
void merge_origins(graph::Graph& graph, std::span<const Succession> successions, const graph::Values& live);

}  // namespace kaon::rewrite
