// Operators that make a tensor from attributes or sizes.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

template <class T>
Tensor vector_of(std::span<const T> values) {
  return Tensor(TensorView(values.data(), {std::ssize(values)}));
}

Tensor constant_data(NodeContext& node) {
  if (node.has_attribute("sparse_value")) return node.tensor_attribute("sparse_value");
  if (node.has_attribute("value_floats")) return vector_of(node.floats_attribute("value_floats"));
  if (node.has_attribute("value_ints")) return vector_of<std::int64_t>(node.ints_attribute("value_ints"));
  if (node.has_attribute("value_float")) {
    const float value = node.float_attribute("value_float");
    return Tensor(TensorView(&value, Shape()));
  }
  if (node.has_attribute("value_int")) {
    const std::int64_t value = node.int_attribute("value_int");
    return Tensor(TensorView(&value, Shape()));
  }
  if (node.has_attribute("value_string")) return {std::array{node.string_attribute("value_string")}, Shape()};
  if (node.has_attribute("value_strings")) {
    const auto texts = node.strings_attribute("value_strings");
    return {texts, {std::ssize(texts)}};
  }
  return node.tensor_attribute("value");
}

Value constant(NodeContext& node, Builder& b) {
  node.set_output(0, hold(b, b.constant(constant_data(node))));
  return nullptr;
}

Value constant_of_shape(NodeContext& node, Builder& b) {
  const Value given = node.has_attribute("value") ? b.constant(node.tensor_attribute("value"))
                                                  : b.scalar(0, DataType::Float32);
  const TypedValue fill = hold(b, as_scalar(b, given));
  node.set_output(0, TypedValue{b.broadcast(fill.value, node.sizes_input(0, kAnySize)), fill.type});
  return nullptr;
}

// A float that is a size in disguise, or a whole constant. Exporters write arange(n) so.
std::optional<Dim> as_whole_number(Builder& b, Value x) {
  if (x->applies(ScalarOp::Cast) && is_integer(x->input()->type)) {
    const std::optional<Dims> elements = b.known_elements(x->input());
    if (elements) return (*elements)[0];
  }
  const graph::TensorPointer tensor = b.evaluate(b.cast(x, DataType::Float64));
  if (tensor == nullptr) return std::nullopt;
  const double value = tensor->values<double>()[0];
  if (value != std::floor(value) || std::abs(value) > graph::kMaxAxisSize) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

Dim count_steps(const Dim& start, const Dim& limit, const Dim& delta) {
  if (delta == 0) invalid_model("the delta is 0");
  return max(delta.range().low > 0 ? ceil_div(limit - start, delta) : -floor_div(start - limit, delta), 0);
}

Dim range_length(Builder& b, Value start, Value limit, Value delta) {
  if (is_integer(start->type)) {
    const Dim first = only_size(b.read_elements(start), "the start");
    const Dim end = only_size(b.read_elements(limit), "the limit");
    return count_steps(first, end, only_size(b.read_elements(delta), "the delta"));
  }
  const std::optional<Dim> first = as_whole_number(b, start);
  const std::optional<Dim> end = as_whole_number(b, limit);
  const std::optional<Dim> step = as_whole_number(b, delta);
  if (first && end && step) return count_steps(*first, *end, *step);
  const Formula steps =
      (Formula(b, limit) - start).cast(DataType::Float64) / b.cast(delta, DataType::Float64);
  return b.read_elements(steps.apply(ScalarOp::Ceil).at_least(0).cast(DataType::Int64), kAnySize)[0];
}

bool is_known_as(Builder& b, Value x, std::int64_t value) { return b.known_elements(x) == Dims{value}; }

Value range(NodeContext& node, Builder& b) {
  const Value start = as_scalar(b, node.input(0));
  const Value delta = as_scalar(b, node.input(2));
  const Dim length = range_length(b, start, as_scalar(b, node.input(1)), delta);
  Value result = b.cast(b.iota(length), start->type);
  if (!is_known_as(b, delta, 1)) result = b.mul(result, delta);
  return is_known_as(b, start, 0) ? result : b.add(result, start);
}

Value eye_like(NodeContext& node, Builder& b) {
  const Dims shape = b.shape_of(node.input(0, 2));
  const Formula diagonal = positions(b, shape[1], 1, 2) - positions(b, shape[0], 0, 2);
  node.set_output(0, diagonal.equals(Dim(node.int_attribute("k", 0))),
                  node.type_attribute("dtype", node.input_type(0)));
  return nullptr;
}

Value one_hot(NodeContext& node, Builder& b) {
  const int rank = node.input(0)->rank() + 1;
  const int axis = node.axis_attribute("axis", -1, rank);
  const Dim depth = b.read_elements(b.cast(as_scalar(b, node.input(1)), DataType::Int64), kAnySize)[0];
  const Value values = node.input(2);
  require_shape(b, values, {2}, "the values");

  Formula indices = Formula(b, b.unsqueeze(node.input(0), axis)).cast(DataType::Int64);
  if (node.version() >= 11) indices = where(indices < 0, indices + depth, indices);
  const Value is_hot = indices.equals(positions(b, depth, axis, rank));
  node.set_output(
      0, TypedValue{b.select(is_hot, pick(b, values, 0, 1), pick(b, values, 0, 0)), node.input_type(2)});
  return nullptr;
}

// a0 - a1 cos(t) + a2 cos(2t), with t going once round over the window.
Value cosine_window(NodeContext& node, Builder& b, double a0, double a1, double a2 = 0) {
  const Dim size = only_size(node.sizes_input(0, kAnySize), "the size");
  const Dim period = node.flag("periodic", true) ? size : size - 1;
  const Formula angle = positions(b, size, 0, 1).cast(DataType::Float64) * (2 * std::numbers::pi) / period;
  Formula window = a0 - a1 * angle.apply(ScalarOp::Cos);
  if (a2 != 0) window = window + a2 * (2 * angle).apply(ScalarOp::Cos);
  node.set_output(0, window, node.type_attribute("output_datatype", DataType::Float32));
  return nullptr;
}

Value blackman_window(NodeContext& node, Builder& b) { return cosine_window(node, b, 0.42, 0.5, 0.08); }

Value hann_window(NodeContext& node, Builder& b) { return cosine_window(node, b, 0.5, 0.5); }

Value hamming_window(NodeContext& node, Builder& b) {
  if (node.version() < 29) return cosine_window(node, b, 25.0 / 46, 21.0 / 46);
  return cosine_window(node, b, node.float_attribute("alpha", 0.54F), node.float_attribute("beta", 0.46F));
}

// Triangular filters, whose corners are evenly spaced in log(1 + hertz / 700) and then rounded down to bins.
Value mel_weight_matrix(NodeContext& node, Builder& b) {
  const auto number = [&](std::size_t index) {
    return Formula(b, as_scalar(b, node.input(index))).cast(DataType::Float64);
  };
  const Dim filters = only_size(node.sizes_input(0, kAnySize), "the number of mel bins");
  const Dim length = only_size(node.sizes_input(1, kAnySize), "the DFT length");
  const Formula low = (number(3) / 700).apply(ScalarOp::Log1p);
  const Formula step = ((number(4) / 700).apply(ScalarOp::Log1p) - low) / (filters + 2);
  const auto corner = [&](int offset) {
    const Formula index = positions(b, filters, 1, 2).cast(DataType::Float64) + offset;
    const Formula hertz = 700 * (index * step + low).apply(ScalarOp::Expm1);
    return (hertz * (length + 1) / number(2)).apply(ScalarOp::Floor);
  };
  const Formula left = corner(0);
  const Formula peak = corner(1);
  const Formula right = corner(2);
  const Formula bin = positions(b, floor_div(length, 2) + 1, 0, 2).cast(DataType::Float64);
  const Formula slope = where(bin < peak, (bin - left) / (peak - left), (right - bin) / (right - peak));
  node.set_output(0, where(!bin.equals(peak), slope.at_least(0), 1),
                  node.type_attribute("output_datatype", DataType::Float32));
  return nullptr;
}

// Each point's coordinates are in [-1, 1], with the last axis first.
Value affine_grid(NodeContext& node, Builder& b) {
  const Value theta = node.input(0, 3);
  const Dims sizes = node.sizes_input(1, kAnySize);
  if (sizes.size() != 4 && sizes.size() != 5)
    invalid_model("the size has ", sizes.size(), " elements, expected 4 or 5");
  const int count = static_cast<int>(sizes.size()) - 2;
  require_shape(b, theta, {sizes[0], count, count + 1}, "theta");
  const Dims column_shape = joined(joined({sizes[0]}, Dims(count, 1)), {count});
  const auto column = [&](int index) {
    return Formula(b, b.reshape(pick(b, theta, 2, index), column_shape));
  };

  Formula grid = column(count);
  for (int axis = 1; axis <= count; ++axis) {
    const Dim& size = sizes[axis + 1];
    const Formula twice = 2 * positions(b, size, axis, count + 2).cast(theta->type);
    const Formula place = node.flag("align_corners") ? twice / max(size - 1, 1) : (twice + 1) / size;
    grid = grid + column(count - axis) * (place - 1);
  }
  return grid;
}

}  // namespace

Family source_family() {
  return {"Constants and generators",
          {
              {kOnnx, "AffineGrid", 20, affine_grid},
              {kOnnx, "BlackmanWindow", 17, blackman_window},
              {kOnnx, "Constant", 1, constant},
              {kOnnx, "ConstantOfShape", 9, constant_of_shape},
              {kOnnx, "EyeLike", 9, eye_like},
              {kOnnx, "HammingWindow", 17, hamming_window},
              {kOnnx, "HannWindow", 17, hann_window},
              {kOnnx, "MelWeightMatrix", 17, mel_weight_matrix},
              {kOnnx, "OneHot", 9, one_hot},
              {kOnnx, "Range", 11, range},
          }};
}

}  // namespace kaon::onnx
