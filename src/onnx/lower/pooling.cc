#include <algorithm>

#include "onnx/lower/window.h"

namespace kaon::onnx {
namespace {

Value neutral(Builder& b, Combine combine, DataType type) {
  return b.scalar(combine == Combine::Max ? -kInfinity : 0, type);
}

Formula pool(Builder& b, Combine combine, Value x, const Sliding& sliding) {
  if (sliding.is_pointwise()) return {b, strided_pixels(b, x, sliding)};
  const Dims shape = sliding.shape(x, x->shape.back());
  if (const auto window = sliding.core_window(); window && x->type == DataType::Float32) {
    return {b, b.emit(graph::op::Pool{*window, combine}, {x}, x->type, shape)};
  }
  // float32 holds these exactly.
  if (sliding.core_window() && size_of(x->type) == 1 && combine == Combine::Max) {
    return pool(b, combine, b.cast(x, DataType::Float32), sliding).cast(x->type);
  }
  return {b, b.reshape(b.reduce(combine, unfolded(b, x, sliding, neutral(b, combine, x->type)), {2}), shape)};
}

Sliding read_pool(NodeContext& node, Builder& b, Value x) {
  return read_sliding(node, b, positions_of(b, x), kernel_shape(node));
}

// Where each maximum first occurs, as a position in the whole input with channels first.
Value maximum_positions(NodeContext& node, Builder& b, Value x, const Sliding& sliding, Value maxima) {
  const Dims shape = b.shape_of(x);
  const Dim pixels = graph::product(sliding.inputs);
  const Formula taps(b, unfolded(b, x, sliding, neutral(b, Combine::Max, x->type)));
  const Value best = b.reshape(maxima, {shape[0], graph::product(sliding.outputs), 1, shape.back()});
  const Formula candidates(b, b.unsqueeze(tap_pixels(b, sliding), 2));
  const Formula is_best = taps.equals(best) | !taps.equals(taps);
  Formula pixel(b, b.reduce(Combine::Min, where(is_best, candidates, pixels), {2}));
  if (node.flag("storage_order")) {
    Formula flipped = pixel.like(0);
    for (int axis = sliding.rank() - 1; axis >= 0; --axis) {
      flipped = flipped * sliding.inputs[axis] + pixel % sliding.inputs[axis];
      pixel = pixel / sliding.inputs[axis];
    }
    pixel = flipped;
  }
  const Formula plane = positions(b, shape[0], 0, 4) * shape.back() + positions(b, shape.back(), 3, 4);
  return b.reshape(plane * pixels + pixel, maxima->shape);
}

Value max_pool(NodeContext& node, Builder& b) {
  const Value x = channels_last(b, node.input(0));
  const Sliding sliding = read_pool(node, b, x);
  const Value maxima = pool(b, Combine::Max, x, sliding);
  if (node.has_output(1))
    node.set_output(1, channels_first(b, maximum_positions(node, b, x, sliding, maxima)));
  return channels_first(b, maxima);
}

Value max_pool_of_pixels(NodeContext& node, Builder& b) {
  require_min_rank(node.input(0), 3, "the input");
  return pool(b, Combine::Max, node.input(0), read_pool(node, b, node.input(0)));
}

// How many taps of each output along an axis lie in [low, high). It is a scalar if all do.
Formula taps_within(Builder& b, const Sliding& sliding, int axis, const Dim& low, const Dim& high) {
  const Dim &taps = sliding.taps[axis], stride = sliding.strides[axis], dilation = sliding.dilations[axis];
  const Dim end = (sliding.outputs[axis] - 1) * stride + sliding.extent(axis) - sliding.before[axis];
  if (known_at_most(low, -sliding.before[axis]) && known_at_most(end, high)) return {b, b.size(taps)};
  const Formula origin =
      positions(b, sliding.outputs[axis], axis + 1, sliding.rank() + 2) * stride - sliding.before[axis];
  const auto taps_before = [&](const Dim& limit) {
    return (((-origin + limit).at_least(0) + (dilation - 1)) / dilation).at_most(taps);
  };
  return taps_before(high) - taps_before(low);
}

Value average_pool(NodeContext& node, Builder& b) {
  const Value x = channels_last(b, node.input(0));
  const Sliding sliding = read_pool(node, b, x);
  const bool with_padding = node.flag("count_include_pad");
  Formula count(b, b.size(1));
  for (int axis = 0; axis < sliding.rank(); ++axis) {
    const Dim low = with_padding ? -sliding.before[axis] : 0;
    const Dim high = sliding.inputs[axis] + (with_padding ? sliding.after[axis] : 0);
    const bool may_overhang = node.flag("ceil_mode") || high != sliding.inputs[axis] + sliding.after[axis] ||
                              low != -sliding.before[axis];
    count =
        count * (may_overhang ? taps_within(b, sliding, axis, low, high) : count.like(sliding.taps[axis]));
  }
  return channels_first(b, pool(b, Combine::Sum, x, sliding) / count.cast(x->type));
}

Value lp_pool(NodeContext& node, Builder& b) {
  const Formula x(b, channels_last(b, node.input(0)));
  const double p =
      node.version() < 2 ? node.float_attribute("p", 2) : static_cast<double>(node.int_attribute("p", 2));
  const Formula sum = pool(b, Combine::Sum, abs(x).apply(ScalarOp::Pow, p), read_pool(node, b, x));
  return channels_first(b, p == 2 ? sqrt(sum) : sum.apply(ScalarOp::Pow, 1 / p));
}

Value max_unpool(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  require_min_rank(x, 3, "the input");
  Dims shape = b.shape_of(x);
  require_shape(b, node.input(1), shape, "the indices");
  const Sliding sliding = read_window_attributes(node, b, subshape(shape, 2), kernel_shape(node));
  for (int axis = 0; axis < sliding.rank(); ++axis) {
    Dim& size = shape[axis + 2];
    size =
        (size - 1) * sliding.strides[axis] + sliding.taps[axis] - sliding.before[axis] - sliding.after[axis];
  }
  if (node.has_input(2)) shape = node.sizes_input(2, kAnySize);
  if (std::ssize(shape) != x->rank())
    invalid_model("the output shape has ", shape.size(), " values, expected ", x->rank());
  const Value zeros = flattened(b, filled(b, 0, x->type, shape));
  return b.reshape(b.scatter(zeros, flattened(b, node.input(1)), flattened(b, x), Combine::Assign), shape);
}

constexpr std::int64_t kMaxResponseChannels = 1024;

Value local_response_normalization(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  require_min_rank(x, 2, "the input");
  const std::int64_t size = node.int_attribute("size");
  if (size < 1) invalid_model("'size' is ", size, ", expected at least 1");
  if (size > kMaxResponseChannels)
    unsupported("'size' is ", size, ", and the limit is ", kMaxResponseChannels);
  const Dim channels = size_of_axis(b, x, 1);
  const Value squares = pad_axis(b, x * x, 1, (size - 1) / 2, size / 2, b.scalar(0, x->type));
  Formula sum(b, b.slice(squares, 1, 0, channels));
  for (std::int64_t i = 1; i < size; ++i) sum = sum + b.slice(squares, 1, i, channels);
  const double factor = node.float_attribute("alpha", 1e-4F) / static_cast<double>(size);
  const Formula base = sum * factor + node.float_attribute("bias", 1);
  const float beta = node.float_attribute("beta", 0.75F);
  // Nearly every model has this power, and two roots are quicker.
  return x / (beta == 0.75F ? sqrt(base * sqrt(base)) : base.apply(ScalarOp::Pow, beta));
}

}  // namespace

Family pooling_family() {
  return {"Pooling",
          {
              {kOnnx, "AveragePool", 1, average_pool},
              {kOnnx, "LRN", 1, local_response_normalization, "`size` is at most 1024."},
              {kOnnx, "LpPool", 1, lp_pool},
              {kOnnx, "MaxPool", 1, max_pool, "A window that holds a NaN gives NaN."},
              {kOnnx, "MaxUnpool", 9, max_unpool},
              {kMicrosoft, "NhwcMaxPool", 1, max_pool_of_pixels},
          }};
}

}  // namespace kaon::onnx
