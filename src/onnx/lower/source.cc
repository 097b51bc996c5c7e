// Operators that make a tensor from attributes or sizes.
#include <algorithm>
#include <array>
#include <cmath>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

Value constant_value(NodeContext& node, Builder& b) {
  if (node.has_attribute("value_floats")) return list_constant(b, node.floats_attribute("value_floats"));
  if (node.has_attribute("value_ints")) return list_constant(b, node.ints_attribute("value_ints"));
  if (node.has_attribute("value_strings"))
    return strings_constant(b, node.strings_attribute("value_strings"));
  if (node.has_attribute("value_float"))
    return b.scalar(node.float_attribute("value_float"), DataType::Float32);
  if (node.has_attribute("value_int")) {
    const std::int64_t value = node.int_attribute("value_int");
    return b.constant(Tensor(TensorView(&value, Shape())));
  }
  if (node.has_attribute("value_string"))
    return b.constant(Tensor(std::array{node.string_attribute("value_string")}, Shape()));
  return b.constant(node.tensor_attribute(node.has_attribute("sparse_value") ? "sparse_value" : "value"));
}

Value constant(NodeContext& node, Builder& b) {
  node.set_output(0, hold(b, constant_value(node, b)));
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
  const Value delta = node.has_input(2) ? as_scalar(b, node.input(2)) : b.scalar(1, start->type);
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
              {kOnnx, "Constant", 1, constant},
              {kOnnx, "ConstantOfShape", 9, constant_of_shape},
              {kOnnx, "EyeLike", 9, eye_like},
              {kOnnx, "OneHot", 9, one_hot},
              {kOnnx, "Range", 11, range},
              {kMicrosoft, "Range", 1, range},
          }};
}

}  // namespace kaon::onnx
