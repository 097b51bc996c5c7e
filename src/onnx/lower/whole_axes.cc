#include "onnx/lower/whole_axes.h"

#include <algorithm>

namespace kaon::onnx {
namespace {

namespace op = graph::op;

// The axis along which `x` is 0, 1, ..., count - 1, with size 1 on the others; or -1.
int counting_axis(Builder& b, Value x, const Dim& count) {
  const Dims shape = b.shape_of(x);
  const auto axis = std::ranges::find(shape, count);
  if (count == 1 || axis == shape.end() || std::ranges::count(shape, Dim(1)) + 1 != x->rank()) return -1;
  const Value list = flattened(b, x);
  if (!list->is<op::Iota>()) {
    const std::optional<Dims> elements = list->is_constant ? b.known_elements(list) : std::nullopt;
    if (!elements) return -1;
    for (std::int64_t i = 0; i < std::ssize(*elements); ++i) {
      if ((*elements)[i] != i) return -1;
    }
  }
  return static_cast<int>(axis - shape.begin());
}

}  // namespace

Value repeated_part(Builder& b, Value x) {
  if (const auto* transpose = x->as<op::Transpose>();
      transpose != nullptr && x->input()->is<op::Broadcast>()) {
    return b.transpose(x->input()->input(), transpose->order);
  }
  return x->unbroadcast();
}

std::optional<ShorterTuples> without_whole_axes(Builder& b, Value data, Value indices) {
  const int last = indices->rank() - 1;
  if (last < 2 || !indices->is<op::Concat>() || indices->as<op::Concat>()->axis != last ||
      indices->shape[last] != std::ssize(indices->inputs) || std::ssize(indices->inputs) > data->rank()) {
    return std::nullopt;
  }
  const Dims shape = b.shape_of(indices), data_shape = b.shape_of(data);
  Values coordinates = indices->inputs;
  for (Value& coordinate : coordinates) {
    if (coordinate->shape[last] != 1) return std::nullopt;
    coordinate = repeated_part(b, coordinate);
  }

  ShorterTuples result{};
  std::vector<int> whole_data_axes, whole_update_axes;
  Values kept;
  for (int k = 0; k < std::ssize(coordinates); ++k) {
    const int axis = counting_axis(b, coordinates[k], data_shape[k]);
    const auto varies = [&](Value other) { return other->shape[axis] != 1; };
    if (axis >= 0 && shape[axis] == data_shape[k] && std::ranges::count_if(coordinates, varies) == 1) {
      whole_data_axes.push_back(k);
      whole_update_axes.push_back(axis);
    } else {
      result.data_order.push_back(k);
      kept.push_back(coordinates[k]);
    }
  }
  if (kept.empty() || whole_data_axes.empty()) return std::nullopt;

  Dims narrow = shape;
  narrow[last] = 1;
  for (const int axis : whole_update_axes) narrow[axis] = 1;
  for (Value& coordinate : kept) coordinate = b.broadcast(coordinate, narrow);
  result.indices = drop_axes(b, b.concat(kept, last), whole_update_axes);

  for (int axis = 0; axis < last; ++axis) {
    if (std::ranges::count(whole_update_axes, axis) == 0) result.update_order.push_back(axis);
  }
  result.data_order.insert(result.data_order.end(), whole_data_axes.begin(), whole_data_axes.end());
  result.update_order.insert(result.update_order.end(), whole_update_axes.begin(), whole_update_axes.end());
  for (int axis = static_cast<int>(coordinates.size()); axis < data->rank(); ++axis) {
    result.data_order.push_back(axis);
    result.update_order.push_back(static_cast<int>(result.update_order.size()));
  }
  return result;
}

}  // namespace kaon::onnx
