#include "graph/integer_product.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "graph/elements.h"
#include "graph/shapes.h"

namespace kaon::graph {
namespace {

// A longer sum of products of 9-bit numbers could leave int32.
constexpr std::int64_t kMaxDepth = std::int64_t{1} << 15;
constexpr int kNoAxis = -1;

struct Quantized {
  Value codes;
  Value zero;  // these two may be null
  Value scale;
  int axis = kNoAxis;  // along which they vary
};

// Whether each element of `zero` is a number that `type` holds.
bool holds_codes(Builder& b, Value zero, DataType type) {
  while (zero->is_view()) zero = zero->input();
  if (zero->applies(ScalarOp::Cast) && zero->input()->type == type) return true;
  const TensorPointer data = zero->is_constant ? b.evaluate(b.cast(zero, DataType::Float32)) : nullptr;
  const Interval limits = limits_of(type);
  return data != nullptr && std::ranges::all_of(data->values<float>(), [&](float value) {
           return value == std::floor(value) && value >= static_cast<float>(limits.low) &&
                  value <= static_cast<float>(limits.high);
         });
}

std::optional<Quantized> match_formula(Builder& b, Value x) {
  const auto take = [&x](ScalarOp op) {
    return x->applies(op) && x->input()->shape == x->shape ? std::exchange(x, x->input())->input(1) : nullptr;
  };
  const Value scale = x->type == DataType::Float32 ? take(ScalarOp::Mul) : nullptr;
  const Value zero = take(ScalarOp::Sub);
  if (!x->applies(ScalarOp::Cast)) return std::nullopt;
  Quantized found{x->input(), zero, scale};
  const DataType type = found.codes->type;
  if (type != DataType::Int8 && type != DataType::UInt8) return std::nullopt;
  for (const Value parameter : {zero, scale}) {
    for (int axis = 0; parameter != nullptr && axis < x->rank(); ++axis) {
      if (parameter->shape[axis] == 1) continue;
      if (found.axis != kNoAxis && found.axis != axis) return std::nullopt;
      found.axis = axis;
    }
  }
  return zero == nullptr || holds_codes(b, zero, type) ? std::optional(found) : std::nullopt;
}

// Where `view` puts an axis of its input, if it keeps it whole.
std::optional<int> follow_axis(Value view, int axis) {
  if (const auto* transpose = view->as<op::Transpose>()) return inverse_order(transpose->order)[axis];
  if (const auto* slice = view->as<op::Slice>())
    return slice->axis == axis ? std::nullopt : std::optional(axis);
  const Dims& old_shape = view->input()->shape;
  const Dim before = product(std::span(old_shape).first(axis));
  for (int at = 0; at < view->rank(); ++at) {
    if (view->shape[at] == old_shape[axis] && product(std::span(view->shape).first(at)) == before) return at;
  }
  return std::nullopt;
}

std::optional<Quantized> match(Builder& b, Value x) {
  Values views;
  for (; x->is_view() && !x->is<op::Broadcast>(); x = x->input()) views.push_back(x);
  std::optional<Quantized> found = match_formula(b, x);
  if (!found) return std::nullopt;
  if (x->is_constant) found->codes = b.constant(b.evaluate(found->codes));
  for (const Value view : std::views::reverse(views)) {
    const std::optional<int> axis = found->axis == kNoAxis ? kNoAxis : follow_axis(view, found->axis);
    if (!axis) return std::nullopt;
    found->axis = *axis;
    found->codes = b.rebuild(view, {found->codes});
  }
  return found;
}

Value as_vector(Builder& b, Value parameter, DataType type, double fallback) {
  if (parameter == nullptr) return b.reshape(b.scalar(fallback, type), {1});
  return b.cast(b.reshape(parameter, {parameter->element_count()}), type);
}

// A constant, or a view of one that a plan can stride through.
Value as_weights(Builder& b, Value x) {
  Value source = x;
  while (source->is<op::Transpose>()) source = source->input();
  if (source->is<op::Reshape>()) source = source->input();
  return source->is<op::Constant>() ? x : b.constant(b.evaluate(x));
}

}  // namespace

Value integer_product(Builder& b, Value x, Value weights, const Window& window, std::int64_t groups,
                      Dims shape) {
  const bool is_real = x->type == DataType::Float32;
  if (!weights->is_constant || weights->element_count() == 0 || !(is_real || x->type == DataType::Int32))
    return nullptr;
  if (is_real && (weights->shape[0] * weights->shape[1]).constant_term() > kMaxDepth) return nullptr;
  const std::optional<Quantized> left = match(b, x);
  if (!left || left->axis != kNoAxis) return nullptr;
  const std::optional<Quantized> right = match(b, weights);
  if (!right || (right->axis != kNoAxis && right->axis != 2)) return nullptr;

  const auto per_column = [&](Value zero) {
    return b.broadcast(as_weights(b, as_vector(b, zero, DataType::Int32, 0)), {shape.back()});
  };
  Values inputs{left->codes, as_weights(b, right->codes), per_column(right->zero), per_column(nullptr),
                as_vector(b, left->zero, DataType::Int32, 0)};
  if (is_real) {
    inputs.push_back(b.mul(as_vector(b, left->scale, x->type, 1), as_vector(b, right->scale, x->type, 1)));
    inputs.push_back(as_vector(b, nullptr, x->type, 0));
  }
  return b.emit(op::IntegerProduct{window, groups}, std::move(inputs), x->type, std::move(shape));
}

}  // namespace kaon::graph
