#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/fail.h"
#include "graph/builder.h"
#include "graph/elements.h"
#include "graph/interpreter.h"

namespace kaon::graph {

// The live nodes of `source`, built again as a rewrite would.
inline Graph rebuilt(const Graph& source) {
  Graph graph;
  graph.parameters = source.parameters;
  graph.symbols = source.symbols;
  Builder builder(graph, nullptr);
  Values copies(source.nodes.size());
  for (const Value node : live_nodes(source)) {
    Values inputs;
    for (const Value input : node->inputs) inputs.push_back(copies[input->id]);
    copies[node->id] = builder.rebuild(node, inputs);
  }
  for (const Value output : source.outputs) graph.outputs.push_back(copies[output->id]);
  return graph;
}

class Building : public testing::Test {
 protected:
  static constexpr std::nullopt_t kAny = std::nullopt;

  Value input(const std::vector<std::optional<std::int64_t>>& shape, DataType type = DataType::Float32) {
    return b.parameter("x", type, shape);
  }

  // The steps that compute `x`, without its sources: "Slice Reshape".
  std::string steps(Value x) {
    graph.outputs = {x};
    std::string names;
    for (const Value node : live_nodes(graph)) {
      if (node->inputs.empty()) continue;
      names += names.empty() ? "" : " ";
      names += node->is<op::Apply>() ? name_of(node->as<op::Apply>()->op) : name_of(node->op);
    }
    return names;
  }

  // The message of the first requirement that these values of the symbols break.
  std::string violation(const Integers& symbols) const {
    for (const Requirement& requirement : graph.symbols.requirements()) {
      if (holds(requirement, symbols)) continue;
      return describe_violation(requirement, text(value_of(requirement.given, symbols)),
                                text(value_of(requirement.expected, symbols)));
    }
    return "";
  }

  int evaluations = 0;
  Graph graph;
  Builder b{graph, [this](const Graph& constants) {
              ++evaluations;
              const auto [shape, values] = interpret(constants, {}, {})[0];
              std::vector<Tensor> results;
              results.push_back(
                  tensor_of({values.begin(), values.end()}, {shape.begin(), shape.end()}, DataType::Int64));
              return results;
            }};
};

}  // namespace kaon::graph
