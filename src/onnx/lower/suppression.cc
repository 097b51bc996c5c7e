#include "kernels/suppression.h"

#include "onnx/lower/common.h"
#include "onnx/lower/host_results.h"

namespace kaon::onnx {
namespace {

// Gives a table with room for all the boxes that it may take, and the number of its rows that it filled.
class Suppress final : public graph::HostOperation {
 public:
  std::string_view name() const override { return "Suppress"; }
  void run(std::span<const TensorView> inputs, OutputAllocator& results) const override {
    const Shape& shape = inputs[1].shape();
    const kernels::Detections given{inputs[0].values<float>().data(), inputs[1].values<float>().data(),
                                    shape[0], shape[1], shape[2]};
    const kernels::Suppression how{inputs[2].values<std::int64_t>()[0], inputs[3].values<float>()[0],
                                   inputs[4].values<float>()[0]};
    auto* taken = allocate<std::int64_t>(results, 0, {shape.element_count(), 3});
    void* scratch = allocate_scratch(results, 2, kernels::suppression_scratch_bytes(given.count));
    *allocate<std::int64_t>(results, 1, {}) = kernels::suppress(how, given, taken, scratch);
  }
};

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
      b.host(std::make_shared<Suppress>(),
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
