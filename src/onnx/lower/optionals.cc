#include "onnx/lower/common.h"
#include "onnx/sequence.h"

namespace kaon::onnx {
namespace {

// A tensor or a sequence counts as an optional that holds it, and an input that is left out as an empty one.
Optional optional_input(NodeContext& node, Builder& b) {
  if (!node.has_input(0)) return {b.scalar(0, DataType::Bool), Absent{}};
  const auto* optional = std::get_if<OptionalPointer>(&node.operand(0));
  return optional != nullptr ? **optional : Optional{b.scalar(1, DataType::Bool), node.operand(0)};
}

Value wrap(NodeContext& node, Builder& b) {
  node.set_output(0, as_operand(optional_input(node, b)));
  return nullptr;
}

Value has_element(NodeContext& node, Builder& b) { return optional_input(node, b).is_present; }

Value get_element(NodeContext& node, Builder& b) {
  const auto [is_present, content] = optional_input(node, b);
  if (std::holds_alternative<Absent>(content)) invalid_model("the optional is empty");
  b.require_equal(b.read_elements(is_present, {0, 1})[0], 1, "the number of elements in the optional");
  node.set_output(0, content);
  return nullptr;
}

}  // namespace

Family optional_family() {
  return {"Optionals",
          {
              {kOnnx, "Optional", 15, wrap},
              {kOnnx, "OptionalGetElement", 15, get_element},
              {kOnnx, "OptionalHasElement", 15, has_element},
          }};
}

}  // namespace kaon::onnx
