#include "onnx/lower/common.h"

#include <algorithm>
#include <numeric>

namespace kaon::onnx {

std::vector<int> axis_range(int first, int end) {
  std::vector<int> axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Dims subshape(const Dims& shape, int first, int end) { return {shape.begin() + first, shape.begin() + end}; }

Dims subshape(const Dims& shape, int first) { return {shape.begin() + first, shape.end()}; }

Dims joined(Dims front, const Dims& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

void require_min_rank(Value x, int rank, std::string_view subject) {
  if (x->rank() < rank) invalid_model(subject, " has ", x->rank(), " axes, expected at least ", rank);
}

void require_shape(Builder& b, Value x, const Dims& shape, std::string_view subject) {
  if (x->shape.size() != shape.size()) {
    invalid_model(subject, " has ", x->rank(), " axes, expected ", shape.size());
  }
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (b.same(x->shape[axis], shape[axis])) continue;
    b.require_equal(x->shape[axis], shape[axis], text("axis ", axis, " of ", subject));
  }
}

void require_length(std::string_view attribute, std::size_t length, std::size_t expected) {
  if (length != expected)
    invalid_model("the attribute '", attribute, "' has ", length, " values, expected ", expected);
}

Dim only_size(const Dims& sizes, std::string_view subject) {
  if (sizes.size() != 1) invalid_model(subject, " has ", sizes.size(), " elements, expected 1");
  return sizes[0];
}

Dim size_of_axis(Builder& b, Value x, int axis) { return b.simplify(x->shape[axis]); }

Value as_scalar(Builder& b, Value x) { return b.reshape(x, {}); }

Value as_condition(Builder& b, Value x) {
  if (x->type != DataType::Bool) invalid_model("the condition is ", x->type, ", expected bool");
  b.require_equal(x->element_count(), 1, "the number of elements in the condition");
  return as_scalar(b, x);
}

Value flattened(Builder& b, Value x) { return b.reshape(x, {graph::product(b.shape_of(x))}); }

Value as_matrix(Builder& b, Value x, int axis) {
  const Dims shape = b.shape_of(x);
  return b.reshape(x, {graph::product(subshape(shape, 0, axis)), graph::product(subshape(shape, axis))});
}

Value swap_last_axes(Builder& b, Value x) {
  return x->rank() < 2 ? x : b.move_axis(x, x->rank() - 1, x->rank() - 2);
}

Value transposed_if(const NodeContext& node, std::string_view flag, Value x) {
  return node.flag(flag) ? swap_last_axes(node.builder(), x) : x;
}

Value rows_input(const NodeContext& node) {
  return node.input(0)->rank() == 1 ? node.builder().unsqueeze(node.input(0), 0) : node.input(0, 2);
}

Value drop_axes(Builder& b, Value x, const std::vector<int>& axes) {
  Dims shape;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (std::ranges::find(axes, axis) == axes.end()) {
      shape.push_back(x->shape[axis]);
    } else if (!b.same(x->shape[axis], 1)) {
      b.require_equal(x->shape[axis], 1, text("the size of axis ", axis));
    }
  }
  return b.reshape(x, std::move(shape));
}

Value pick(Builder& b, Value x, int axis, const Dim& index) {
  return b.squeeze(b.slice(x, axis, index, 1), axis);
}

Value reversed(Builder& b, Value x, int axis) {
  const Dim size = size_of_axis(b, x, axis);
  return b.slice(x, axis, max(size - 1, 0), size, -1);
}

Value strings_constant(Builder& b, std::span<const std::string_view> texts) {
  return b.constant(Tensor(texts, {std::ssize(texts)}));
}

Value stored(Builder& b, Value x) { return b.constant(b.evaluate(x)); }

Value filled(Builder& b, double value, DataType type, Dims shape) {
  return b.broadcast(b.scalar(value, type), std::move(shape));
}

Value along_axis(Builder& b, Value x, int axis, int rank) {
  Dims shape(rank, 1);
  shape[axis] = graph::product(b.shape_of(x));
  return b.reshape(x, std::move(shape));
}

Formula positions(Builder& b, const Dim& count, int axis, int rank) {
  return {b, along_axis(b, b.iota(count), axis, rank)};
}

Value pad_axis(Builder& b, Value x, int axis, const Dim& before, const Dim& after, Value fill) {
  const auto margin = [&](const Dim& count) {
    Dims shape = b.shape_of(x);
    shape[axis] = count;
    return b.broadcast(fill, std::move(shape));
  };
  Values parts = {x};
  if (before != 0) parts.insert(parts.begin(), margin(before));
  if (after != 0) parts.push_back(margin(after));
  return b.concat(parts, axis);
}

Value with_length(Builder& b, Value x, int axis, const Dim& length) {
  const Dim kept = min(size_of_axis(b, x, axis), length);
  const Value padded = pad_axis(b, b.slice(x, axis, 0, kept), axis, 0, length - kept, b.scalar(0, x->type));
  Dims shape = x->shape;
  shape[axis] = length;
  return b.reshape(padded, shape);
}

}  // namespace kaon::onnx
