// Softmax and its relatives, and normalisation by mean and variance.
#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

Value softmax(Builder& b, Value x, int axis) { return b.softmax(x, axis); }

Value hardmax(Builder& b, Value x, int axis) {
  return positions(b, x->shape[axis], axis, x->rank()).equals(b.top_k(x, axis, 1, true)).cast(x->type);
}

// Before opset 13, all axes from `axis` on count as one.
template <auto kFunction>
Value over_axis(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const int axis = node.axis_attribute("axis", node.version() < 13 ? 1 : -1, x->rank());
  if (node.version() >= 13 || axis == x->rank() - 1) return kFunction(b, x, axis);
  return b.reshape(kFunction(b, as_matrix(b, x, axis), 1), x->shape);
}

float epsilon_of(NodeContext& node) { return node.float_attribute("epsilon", 1e-5F); }

struct Moments {
  Formula mean;
  Formula variance;
};

Moments moments(Builder& b, Value x, const std::vector<int>& axes) {
  const Formula mean(b, b.mean(x, axes));
  const Formula deviation = Formula(b, x) - mean;
  return {mean, {b, b.mean(deviation * deviation, axes)}};
}

// Input `index`, which has an element for each of `count` channels, lined up with axis 1 of `x`.
Formula per_channel(NodeContext& node, std::size_t index, Value x, const Dim& count) {
  Builder& b = node.builder();
  require_shape(b, node.input(index), {count}, "input " + std::to_string(index));
  return Formula(b, along_axis(b, node.input(index), 1, x->rank())).cast(x->type);
}

Value batch_normalization(NodeContext& node, Builder& b) {
  const Value input = node.input(0);
  require_min_rank(input, 1, "the input");
  const Formula x(b, input->rank() == 1 ? b.unsqueeze(input, 1) : input);
  const bool is_spatial = node.flag("spatial", true) || node.input(1)->rank() == 1;
  const auto parameter = [&](std::size_t index) {
    return is_spatial ? per_channel(node, index, x, x->shape[1])
                      : Formula(b, node.input(index)).cast(x->type);
  };
  Moments used = {parameter(3), parameter(4)};
  if (node.flag("training_mode")) {
    std::vector<int> axes = axis_range(1, x->rank());
    axes[0] = 0;
    const Moments stored = used;
    used = moments(b, x, axes);
    const double momentum = node.float_attribute("momentum", 0.9F);
    const auto update = [&](std::size_t output, const Formula& old, const Formula& current) {
      node.set_output(output, flattened(b, old * momentum + current * (1 - momentum)), node.input_type(3));
    };
    update(1, stored.mean, used.mean);
    update(2, stored.variance, used.variance);
  }
  const Formula scale = parameter(1) / sqrt(used.variance + epsilon_of(node));
  const Formula shift = parameter(2) - used.mean * scale;
  return b.reshape(x * scale + shift, input->shape);
}

Value instance_normalization(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  require_min_rank(x, 3, "the input");
  const Formula scale = per_channel(node, 1, x, x->shape[1]);
  return layer_norm(b, x, 2, epsilon_of(node), true, scale, per_channel(node, 2, x, x->shape[1]));
}

// The scale and the bias are per group in opset 18, and per channel from 21.
Value group_normalization(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  require_min_rank(x, 2, "the input");
  const Dims shape = b.shape_of(x);
  const std::int64_t groups = node.int_attribute("num_groups");
  if (groups < 1) invalid_model("there are ", groups, " groups");
  const Dim group_size = floor_div(shape[1], groups) * graph::product(subshape(shape, 2));
  Formula y(b, b.normalize(b.reshape(x, {shape[0], groups, group_size}), 2, epsilon_of(node), true));
  if (node.version() >= 21) y = y.like(b.reshape(y, shape));
  const Formula scale = per_channel(node, 1, y, y->shape[1]);
  return b.reshape(y * scale + per_channel(node, 2, y, y->shape[1]), shape);
}

Value layer_normalization(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const int axis = node.axis_attribute("axis", -1, x->rank());
  if (node.has_output(1) || node.has_output(2)) {
    const auto [mean, variance] = moments(b, x, axis_range(axis, x->rank()));
    const DataType type = node.type_attribute("stash_type", DataType::Float32);
    node.set_output(1, mean, type);
    node.set_output(2, 1 / sqrt(variance + epsilon_of(node)), type);
  }
  return layer_norm(b, x, axis, epsilon_of(node), true, node.input(1), node.optional_input(2));
}

// The result has the scale's type.
Value rms_normalization(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const int axis = node.axis_attribute("axis", -1, x->rank());
  node.set_output(0, TypedValue{layer_norm(b, x, axis, epsilon_of(node), false, node.input(1), nullptr),
                                node.input_type(1)});
  return nullptr;
}

Value mean_variance_normalization(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  const Ints axes = node.ints_attribute("axes", Ints{0, 2, 3});
  const auto [mean, variance] =
      moments(b, x, axes.empty() ? axis_range(0, x->rank()) : to_axes(axes, x->rank()));
  return (x - mean) / (sqrt(variance) + node.float_attribute("epsilon", 1e-9F));
}

Value old_mean_variance_normalization(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0, 4));
  const auto [mean, variance] =
      moments(b, x, node.flag("across_channels") ? std::vector{0, 1, 2, 3} : std::vector{0, 2, 3});
  return node.flag("normalize_variance", true) ? (x - mean) / sqrt(variance) : x - mean;
}

Value rescale(NodeContext& node, Builder& b) {
  return Formula(b, node.input(0)).scaled(node.float_attribute("scale", 1));
}

Value scale_image(NodeContext& node, Builder& b) {
  const Formula scaled = Formula(b, node.input(0, 4)).scaled(node.float_attribute("scale", 1));
  const std::span<const float> bias = node.floats_attribute("bias");
  if (bias.empty()) return scaled;
  const Value shift = along_axis(b, list_constant(b, bias), 0, 3);
  return scaled + b.cast(shift, scaled->type);
}

}  // namespace

Formula log_softmax(Builder& b, Value x, int axis) {
  const Formula shifted = Formula(b, x) - b.reduce(Combine::Max, x, {axis});
  return shifted - log({b, b.reduce(Combine::Sum, exp(shifted), {axis})});
}

Value layer_norm(Builder& b, Value x, int axis, float epsilon, bool centered, Value scale, Value shift) {
  const Formula normalized(b, b.normalize(x, axis, epsilon, centered));
  return (normalized.cast(scale->type) * scale).plus_optional(shift);
}

Family normalization_family() {
  return {
      "Normalisation",
      {
          {kOnnx, "BatchNormalization", 1, batch_normalization, "Training mode from opset 14."},
          {kOnnx, "GroupNormalization", 18, group_normalization},
          {kOnnx, "Hardmax", 1, over_axis<hardmax>},
          {kOnnx, "ImageScaler", 1, scale_image, kExperimental},
          {kOnnx, "InstanceNormalization", 1, instance_normalization},
          {kOnnx, "LayerNormalization", 1, layer_normalization},
          {kOnnx, "LogSoftmax", 1, over_axis<log_softmax>},
          {kOnnx, "MeanVarianceNormalization", 1, old_mean_variance_normalization, kExperimental},
          {kOnnx, "MeanVarianceNormalization", 9, mean_variance_normalization},
          {kOnnx, "RMSNormalization", 23, rms_normalization},
          {kOnnx, "Scale", 1, rescale, kExperimental},
          {kOnnx, "SimplifiedLayerNormalization", 1, rms_normalization, "ONNX Runtime's RMSNormalization."},
          {kOnnx, "Softmax", 1, over_axis<softmax>},
      }};
}

}  // namespace kaon::onnx
