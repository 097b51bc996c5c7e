#include "kaon/model_node.h"

namespace kaon {

std::string to_string(const ModelNode& node) {
  if (!node.name.empty()) return node.op_type + " node '" + node.name + "'";
  return node.op_type + (node.output.empty() ? " node" : " node for '" + node.output + "'");
}

std::string to_string(std::span<const ModelNode> nodes) {
  std::string list;
  for (const ModelNode& node : nodes) {
    list.append(list.empty() ? "" : ", ").append(node.op_type + " '" + node.name_or_output() + "'");
  }
  return list;
}

}  // namespace kaon
