#include "onnx/operand.h"

#include "base/fail.h"
#include "onnx/element_type.h"

namespace kaon::onnx {

TypedValue hold(graph::Builder& builder, graph::Value value) {
  return {builder.cast(value, held_as(value->type)), value->type};
}

const TypedValue& as_tensor(const Operand& operand) {
  if (const auto* tensor = std::get_if<TypedValue>(&operand)) return *tensor;
  if (const auto* missing = std::get_if<Unavailable>(&operand)) throw Error(missing->reason);
  invalid_model("a tensor is expected");
}

}  // namespace kaon::onnx
