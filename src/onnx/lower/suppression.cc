#include "onnx/lower/common.h"
#include "onnx/lower/host_results.h"

namespace kaon::onnx {
namespace {

Value corners_from_centres(Builder& b, Value boxes) {
  const Formula centres(b, b.slice(boxes, 2, 0, 2));
  const Formula halves = Formula(b, b.slice(boxes, 2, 2, 2)) / 2;
  return b.concat({centres - halves, centres + halves}, 2);
}

Value non_max_suppression(NodeContext& node, Builder& b) {
  const Value scores = b.cast(node.input(1, 3), DataType::Float32);
  Value boxes = b.cast(node.input(0), DataType::Float32);
  require_shape(b, boxes, {scores->shape[0], scores->shape[2], 4}, "the boxes");
  if (node.flag("center_point_box")) boxes = corners_from_centres(b, boxes);
  const auto limit = [&](std::size_t index, double fallback, DataType type) {
    const bool is_given = node.has_input(index) && !b.same(node.input(index)->element_count(), 0);
    return is_given ? b.cast(as_scalar(b, node.input(index)), type) : b.scalar(fallback, type);
  };
  const Values results =
      b.host(host::built_in(host::Suppress{}),
             {boxes, scores, limit(2, 0, DataType::Int64), limit(3, 0, DataType::Float32),
              limit(4, std::numeric_limits<double>::quiet_NaN(), DataType::Float32)},
             {{DataType::Int64, {scores->element_count(), Dim(3)}}, {DataType::Int64, {}}, scratch_result()});
  return b.slice(results[0], 0, 0, b.read_elements(results[1], kAnySize)[0]);
}

}  // namespace

Family suppression_family() {
  return {"Object detection",
          {{kOnnx, "NonMaxSuppression", 10, non_max_suppression, "A box whose score is NaN is dropped."}}};
}

}  // namespace kaon::onnx
