#pragma once

#include <span>
#include <string>
#include <vector>

#include "onnx/proto.h"

namespace kaon::onnx {

// Each node after those whose outputs it or its subgraphs read, and otherwise in the file's order.
// Throws on a cycle.
std::vector<const proto::Node*> running_order(std::span<const proto::Node> nodes);

// The names that a subgraph reads from the graphs around it. One may be listed more than once.
proto::Names outer_names(const proto::Graph& graph);

// "Gather node 'lookup'"
std::string describe(const proto::Node& node);

}  // namespace kaon::onnx
