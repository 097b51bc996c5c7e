#include "onnx/node_order.h"

#include <cstdint>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

#include "base/fail.h"

namespace kaon::onnx {
namespace {

proto::Names names_read_by(const proto::Node& node) {
  proto::Names names = node.inputs;
  for (const proto::Attribute& attribute : node.attributes) {
    for (const proto::Graph& graph : attribute.graphs) {
      const proto::Names outer = outer_names(graph);
      names.insert(names.end(), outer.begin(), outer.end());
    }
  }
  return names;
}

}  // namespace

proto::Names outer_names(const proto::Graph& graph) {
  std::unordered_set<std::string_view> local = {""};
  for (const auto& input : graph.inputs) local.insert(input.name);
  for (const auto& tensor : graph.initializers) local.insert(tensor.name);
  for (const auto& tensor : graph.sparse_initializers) local.insert(tensor.values.name);
  for (const auto& node : graph.nodes) local.insert(node.outputs.begin(), node.outputs.end());

  proto::Names names;
  for (const auto& node : graph.nodes) {
    for (const std::string_view name : names_read_by(node)) names.push_back(name);
  }
  for (const auto& output : graph.outputs) names.push_back(output.name);
  erase_if(names, [&](std::string_view name) { return local.contains(name); });
  return names;
}

std::vector<const proto::Node*> running_order(std::span<const proto::Node> nodes) {
  std::pmr::monotonic_buffer_resource memory(std::pmr::new_delete_resource());
  std::pmr::unordered_map<std::string_view, std::size_t> producers(nodes.size(), &memory);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    for (const std::string_view name : nodes[index].outputs) producers.emplace(name, index);
  }
  producers.erase("");

  // A depth-first walk on a stack of its own, since a chain may be as long as the graph.
  enum class State : std::uint8_t { New, Waiting, Placed };
  struct Visit {
    std::size_t node;
    proto::Names unchecked;
  };
  std::vector<State> states(nodes.size(), State::New);
  std::vector<Visit> stack;
  const auto enter = [&](std::size_t index) {
    if (states[index] != State::New) return;
    states[index] = State::Waiting;
    stack.push_back({index, names_read_by(nodes[index])});
  };

  std::vector<const proto::Node*> order;
  for (std::size_t root = 0; root < nodes.size(); ++root) {
    enter(root);
    while (!stack.empty()) {
      Visit& visit = stack.back();
      if (visit.unchecked.empty()) {
        states[visit.node] = State::Placed;
        order.push_back(&nodes[visit.node]);
        stack.pop_back();
        continue;
      }
      const auto producer = producers.find(visit.unchecked.back());
      visit.unchecked.pop_back();
      if (producer == producers.end()) continue;
      if (states[producer->second] == State::Waiting) {
        invalid_model("the graph has a cycle: ", to_string(identify(nodes[visit.node])), " reads '",
                      producer->first, "', which depends on that node");
      }
      enter(producer->second);
    }
  }
  return order;
}

ModelNode identify(const proto::Node& node, std::int64_t position) {
  return {std::string(node.op_type), std::string(node.name),
          std::string(node.outputs.empty() ? "" : node.outputs[0]), position};
}

}  // namespace kaon::onnx
