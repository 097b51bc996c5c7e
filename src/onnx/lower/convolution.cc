#include <algorithm>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

bool all_are(const Ints& values, std::int64_t expected) {
  return std::ranges::count(values, expected) == std::ssize(values);
}

// With a kernel of one element, a convolution multiplies each position's channels by a matrix.
Value convolution(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  require_min_rank(x, 3, "the input");
  const Value weights = node.input(1, x->rank());
  const bool is_pointwise =
      graph::product(subshape(b.shape_of(weights), 2)) == 1 && node.int_attribute("group", 1) == 1 &&
      all_are(node.ints_attribute("strides", Ints()), 1) && all_are(node.ints_attribute("pads", Ints()), 0);
  if (!is_pointwise) unsupported("only a kernel of size 1 without strides, padding or groups is supported");

  const int last = x->rank() - 1;
  const Formula product(b, b.matmul(b.move_axis(x, 1, last), swap_last_axes(b, as_matrix(b, weights, 1))));
  if (node.has_input(2)) require_shape(b, node.input(2), {weights->shape[0]}, "the bias");
  return b.move_axis(product.plus_optional(node.optional_input(2)), last, 1);
}

}  // namespace

Family convolution_family() {
  return {"Convolution",
          {{kOnnx, "Conv", 1, convolution, "A kernel of size 1, without strides, padding or groups."}}};
}

}  // namespace kaon::onnx
