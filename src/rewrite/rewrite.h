#pragma once

#include "graph/builder.h"

namespace kaon::rewrite {

// A graph that computes the same, up to rounding, with less work.
graph::Graph optimize(const graph::Graph& graph, const graph::Evaluator& evaluator);

}  // namespace kaon::rewrite
