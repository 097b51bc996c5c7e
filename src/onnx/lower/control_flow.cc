#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

Value branch(NodeContext& node, Builder&) {
  const std::string_view taken =
      node.structural_number(0, "the condition") != 0 ? "then_branch" : "else_branch";
  Operands results = node.inline_graph(taken, {});
  if (results.size() != node.output_count()) {
    invalid_model(taken, " has ", results.size(), " outputs, expected ", node.output_count());
  }
  for (std::size_t i = 0; i < results.size(); ++i) node.set_output(i, std::move(results[i]));
  return nullptr;
}

}  // namespace

Family control_flow_family() {
  return {"Control flow", {{kOnnx, "If", 1, branch, "The condition is known at load."}}};
}

}  // namespace kaon::onnx
