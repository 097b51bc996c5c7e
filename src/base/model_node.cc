#include "kaon/model_node.h"

namespace kaon {

std::string to_string(const ModelNode& node) {
  const std::string& name = node.name_or_output();
  if (name.empty()) return node.op_type + " node";
  const std::string_view link = node.name.empty() ? " node for '" : " node '";
  std::string label;
  label.reserve(node.op_type.size() + link.size() + name.size() + 1);
  label.append(node.op_type).append(link).append(name).push_back('\'');
  return label;
}

std::string to_string(std::span<const ModelNode> nodes) {
  std::string list;
  for (const ModelNode& node : nodes) {
    list.append(list.empty() ? "" : ", ").append(node.op_type + " '" + node.name_or_output() + "'");
  }
  return list;
}

}  // namespace kaon
