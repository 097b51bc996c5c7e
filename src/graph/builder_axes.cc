// Operations along axes, and matrix products.
#include <algorithm>
#include <limits>

#include "base/type_traits.h"
#include "graph/builder_internal.h"

namespace kaon::graph {
namespace {

bool is_full_float(DataType type) { return is_floating(type) && !is_half(type); }

std::vector<int> distinct_axes(std::vector<int> axes, int rank) {
  for (const int axis : axes) check_axis(axis, rank);
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

Value decomposed_softmax(Builder& b, Value x, int axis, UndefinedRow undefined_row) {
  const Value peak = b.reduce(Combine::Max, x, {axis});
  const Value weights = b.apply(ScalarOp::Exp, {b.sub(x, peak)});
  const Value result = b.div(weights, b.reduce(Combine::Sum, weights, {axis}));
  if (undefined_row == UndefinedRow::NaN) return result;
  const Value zero = b.scalar(0, x->type);
  if (undefined_row == UndefinedRow::Zero)
    return b.select(b.apply(ScalarOp::Equal, {result, result}), result, zero);
  const Value masked = b.scalar(-std::numeric_limits<double>::infinity(), x->type);
  return b.select(b.apply(ScalarOp::Equal, {peak, masked}), zero, result);
}

Value decomposed_normalize(Builder& b, Value x, float epsilon, bool centered) {
  const std::vector<int> last{x->rank() - 1};
  if (centered) x = b.sub(x, b.mean(x, last));
  const Value variance = b.mean(b.mul(x, x), last);
  return b.div(x, b.apply(ScalarOp::Sqrt, {b.add(variance, b.scalar(epsilon, x->type))}));
}

}  // namespace

Value Builder::reduce(Combine combine, Value x, std::vector<int> axes) {
  check_accepted(combine != Combine::Assign && accepts(scalar_op_of(combine), x->type), "this reduction",
                 x->type);
  axes = distinct_axes(std::move(axes), x->rank());
  Dims shape = x->shape;
  for (const int axis : axes) shape[axis] = 1;
  // Each run of adjacent axes is reduced as one, the last run first.
  while (!axes.empty()) {
    const int end = axes.back() + 1;
    int first = end;
    for (; !axes.empty() && axes.back() == first - 1; axes.pop_back()) --first;
    x = reduce_axis(combine, reshape(x, merge_axes(x->shape, first, end)), first);
  }
  return reshape(x, std::move(shape));
}

Value Builder::reduce_axis(Combine combine, Value x, int axis) {
  Dims shape = shape_of(x);
  if (shape[axis] == 1) return x;
  shape[axis] = 1;
  if (const Value folded = fold_reduce(combine, x, axis, shape)) return folded;
  return emit(op::Reduce{combine, axis}, {x}, x->type, std::move(shape));
}

Value Builder::mean(Value x, const std::vector<int>& axes) {
  // Neither the sum nor the count need fit a narrow integer.
  if (is_integer(x->type) && size_of(x->type) < sizeof(std::int64_t)) {
    return cast(mean(cast(x, DataType::Int64), axes), x->type);
  }
  Dim count = 1;
  for (const int axis : distinct_axes(axes, x->rank())) count = count * simplify(x->shape[axis]);
  const Value total = reduce(Combine::Sum, x, axes);
  if (count == 1) return total;
  return div(total, count.is_constant() ? scalar(static_cast<double>(count.constant_term()), x->type)
                                        : cast(size(count), x->type));
}

Value Builder::cumulate(Cumulation kind, Value x, int axis) {
  check_axis(axis, x->rank());
  const bool adds_integers = is_integer(x->type) && kind != Cumulation::LogSumExp;
  check_accepted(adds_integers || is_full_float(x->type), "this running total", x->type);
  return same(x->shape[axis], 1) ? x : emit(op::Cumulate{kind, axis}, {x}, x->type, x->shape);
}

Value Builder::softmax(Value x, int axis, UndefinedRow undefined_row) {
  check_axis(axis, x->rank());
  check_accepted(is_full_float(x->type), "Softmax", x->type);
  if (x->type == DataType::Float64) return decomposed_softmax(*this, x, axis, undefined_row);
  const int last = x->rank() - 1;
  const Value rows = move_axis(x, axis, last);
  return move_axis(emit(op::Softmax{undefined_row}, {rows}, x->type, rows->shape), last, axis);
}

Value Builder::normalize(Value x, int first_axis, float epsilon, bool centered) {
  check_axis(first_axis, x->rank());
  check_accepted(is_full_float(x->type), "normalisation", x->type);
  const Value rows = reshape(x, merge_axes(x->shape, first_axis, x->rank()));
  return reshape(x->type == DataType::Float64
                     ? decomposed_normalize(*this, rows, epsilon, centered)
                     : emit(op::Normalize{epsilon, centered}, {rows}, x->type, rows->shape),
                 x->shape);
}

Value Builder::top_k(Value x, int axis, const Dim& count, bool largest) {
  check_axis(axis, x->rank());
  check_accepted(accepts(ScalarOp::Less, x->type), "TopK", x->type);
  require_at_least(count, 0, "the number of elements to pick");
  require_at_most(count, x->shape[axis], "the number of elements to pick");
  const int last = x->rank() - 1;
  const Value rows = move_axis(x, axis, last);
  Dims shape = rows->shape;
  shape.back() = count;
  return move_axis(emit(op::TopK{largest}, {rows}, DataType::Int64, std::move(shape)), last, axis);
}

Value Builder::matmul(Value a, Value b) {
  check_type(b, a->type, "the second operand");
  check_accepted(accepts(ScalarOp::Mul, a->type), "MatMul", a->type);
  if (a->rank() == 0 || b->rank() == 0) invalid_model("an operand of a matrix product has rank 0");
  if (b->rank() == 1) return squeeze(matmul(a, unsqueeze(b, 1)), a->rank() - 1);
  if (a->rank() == 1) return squeeze(matmul(unsqueeze(a, 0), b), b->rank() - 2);

  const Dim depth = a->shape.back();
  require_equal(depth, b->shape[b->rank() - 2], "the last axis of a matrix product's first operand");
  const Dims batch =
      broadcast_shape({a->shape.begin(), a->shape.end() - 2}, {b->shape.begin(), b->shape.end() - 2});
  const auto batched = [&](const Dim& rows, const Dim& columns) {
    return splice({rows, columns}, 0, 0, batch);
  };
  const Dim rows = a->shape[a->rank() - 2];
  const Dim columns = b->shape.back();
  a = align_operand(a, batched(rows, depth));
  b = align_operand(b, batched(b->shape[b->rank() - 2], columns));
  // Sizes that are required to be equal may still be spelled apart.
  b = reshape(b, splice(b->shape, batch.size(), batch.size() + 1, Dims{depth}));
  return emit(op::MatMul{}, {a, b}, a->type, batched(rows, columns));
}

}  // namespace kaon::graph
