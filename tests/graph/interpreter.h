// A plain reading of what sizes and graphs mean, to test the simplifications against.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.h"

namespace kaon::graph {

using Integers = std::vector<std::int64_t>;

// Rounds down; 0 if `b` is 0.
std::int64_t divide_down(std::int64_t a, std::int64_t b);

// Throws if a step overflows.
std::int64_t value_of(const Dim& dim, const Integers& symbols);
bool holds(const Requirement& requirement, const Integers& symbols);

struct Array {
  Integers shape;
  Integers values;

  bool operator==(const Array&) const = default;
};

std::ostream& operator<<(std::ostream& stream, const Array& array);

// Runs views, Concat, Gather, sums and some arithmetic on int64.
std::vector<Array> interpret(const Graph& graph, const std::vector<Array>& inputs, const Integers& symbols);

}  // namespace kaon::graph
