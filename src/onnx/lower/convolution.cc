#include "onnx/lower/convolution.h"

#include "graph/integer_product.h"
#include "onnx/lower/activation.h"

namespace kaon::onnx {
namespace {

// [filters, channels, taps...] as [filters, channels, taps].
Value with_flat_taps(Builder& b, Value weights) {
  const Dims shape = b.shape_of(weights);
  return b.reshape(weights, {shape[0], shape[1], graph::product(subshape(shape, 2))});
}

// Each channel `count` times in a row.
Value repeat_channels(Builder& b, Value x, const Dim& count) {
  Dims shape = b.shape_of(x);
  const Value repeated = b.broadcast(b.unsqueeze(x, x->rank()), joined(shape, {count}));
  shape.back() = shape.back() * count;
  return b.reshape(repeated, std::move(shape));
}

Value convolution(NodeContext& node, Builder& b) {
  const Value x = channels_last(b, node.input(0));
  const Value weights = node.input(1, x->rank());
  const Dims kernel = b.shape_of(weights);
  const std::int64_t groups = read_groups(node, b, x->shape.back(), kernel[0]);
  b.require_equal(x->shape.back(), kernel[1] * groups, "the number of channels of the input");
  if (node.has_input(2)) require_shape(b, node.input(2), {kernel[0]}, "the bias");
  const Sliding sliding = read_sliding(node, b, positions_of(b, x), subshape(kernel, 2));
  return channels_first(b, convolve(b, x, sliding, weights, node.optional_input(2), groups));
}

Value fused_convolution(NodeContext& node, Builder& b) {
  const Formula sum = Formula(b, convolution(node, b)).plus_optional(node.optional_input(3));
  const std::string_view name = node.string_attribute("activation", "");
  const std::span<const float> given = node.floats_attribute("activation_params");
  ActivationParameters parameters;
  if (!given.empty()) parameters.alpha = given[0];
  if (given.size() > 1) parameters.beta = given[1];
  if (name != "Clip") return name.empty() ? sum : activate(name, sum, parameters);
  require_length("activation_params", given.size(), 2);
  return sum.at_least(given[0]).at_most(given[1]);
}

}  // namespace

std::int64_t read_groups(NodeContext& node, Builder& b, const Dim& channels, const Dim& filters) {
  const std::int64_t groups = node.int_attribute("group", 1);
  if (groups < 1 || groups > graph::kMaxAxisSize) invalid_model("'group' is ", groups);
  b.require_equal(channels - floor_div(channels, groups) * groups, 0, "the channels left over by 'group'");
  b.require_equal(filters - floor_div(filters, groups) * groups, 0, "the filters left over by 'group'");
  return groups;
}

Value multiply_taps(Builder& b, Value taps, Value weights, std::int64_t groups) {
  const Dims shape = b.shape_of(taps), kernel = b.shape_of(weights);
  const Dim rows = shape[0] * shape[1], depth = shape[2] * kernel[1], filters = floor_div(kernel[0], groups);
  const Value left = b.transpose(b.reshape(taps, {rows, shape[2], groups, kernel[1]}), {2, 0, 1, 3});
  const Value right = b.transpose(b.reshape(weights, {groups, filters, kernel[1], shape[2]}), {0, 3, 2, 1});
  const Value product =
      b.matmul(b.reshape(left, {groups, rows, depth}), b.reshape(right, {groups, depth, filters}));
  return b.reshape(b.move_axis(product, 0, 1), {shape[0], shape[1], kernel[0]});
}

Value convolve(Builder& b, Value x, const Sliding& sliding, Value weights, Value bias, std::int64_t groups) {
  const Dims kernel = b.shape_of(weights), shape = sliding.shape(x, kernel[0]);
  if (weights->type != x->type) invalid_model("the weights are ", weights->type, ", expected ", x->type);
  if (bias != nullptr && bias->type != x->type)
    invalid_model("the bias is ", bias->type, ", expected ", x->type);
  if (groups == 1 && sliding.is_pointwise()) {
    const Value matrix = swap_last_axes(b, as_matrix(b, weights, 1));
    return Formula(b, b.matmul(strided_pixels(b, x, sliding), matrix)).plus_optional(bias);
  }
  const std::optional<graph::Window> window = sliding.core_window();
  if (window) {
    const Value filters = b.transpose(with_flat_taps(b, weights), {2, 1, 0});
    if (const Value product = integer_product(b, x, filters, *window, groups, shape))
      return Formula(b, product).plus_optional(bias);
  }
  if (!window || x->type != DataType::Float32 || !weights->is_constant) {
    const Value product = multiply_taps(b, unfolded(b, x, sliding, b.scalar(0, x->type)), weights, groups);
    return Formula(b, b.reshape(product, shape)).plus_optional(bias);
  }
  // Groups of one channel are too thin for products.
  if (groups > 1 && kernel[1] == 1 && known_less(groups, kernel[0])) {
    x = repeat_channels(b, x, floor_div(kernel[0], groups));
    groups = kernel[0].constant_term();
  }
  const bool takes_bias = bias != nullptr && bias->is_constant;
  const Values inputs = {x, b.transpose(with_flat_taps(b, stored(b, weights)), {2, 1, 0}),
                         takes_bias ? stored(b, bias) : filled(b, 0, x->type, {kernel[0]})};
  const Formula sum(b, b.emit(graph::op::Conv{*window, groups, false}, inputs, x->type, shape));
  return sum.plus_optional(takes_bias ? nullptr : bias);
}

Family convolution_family() {
  return {"Convolution",
          {
              {kOnnx, "Conv", 1, convolution},
              {kMicrosoft, "FusedConv", 1, fused_convolution},
          }};
}

}  // namespace kaon::onnx
