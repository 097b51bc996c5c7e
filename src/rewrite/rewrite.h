#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "graph/builder.h"
#include "kaon/session.h"

namespace kaon::rewrite {

using RewriteFilter = std::function<bool(const Rewrite&)>;

// In the order in which they run.
std::vector<std::string_view> pass_names();

// A graph that computes the same, up to rounding, with less work. It stops after `last_pass`, if that is one.
graph::Graph optimize(const graph::Graph& graph, const graph::Evaluator& evaluator,
                      const RewriteFilter& filter = {}, std::string_view last_pass = {});

}  // namespace kaon::rewrite
