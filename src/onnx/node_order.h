#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kaon/model_node.h"
#include "onnx/proto.h"

namespace kaon::onnx {

// Each node after those whose outputs it or its subgraphs read, and otherwise in the file's order.
// Throws on a cycle.
std::vector<const proto::Node*> running_order(std::span<const proto::Node> nodes);

// The names that a subgraph reads from the graphs around it. One may be listed more than once.
proto::Names outer_names(const proto::Graph& graph);

ModelNode identify(const proto::Node& node, std::int64_t position = 0);

}  // namespace kaon::onnx
