#include "rewrite/match.h"

#include <algorithm>
#include <cmath>

#include "graph/estimate.h"

namespace kaon::rewrite {

std::optional<double> scalar_value(Builder& b, Value x) {
  if (x == nullptr) return std::nullopt;
  x = x->unbroadcast();
  if (!x->is_constant || x->element_count() != 1) return std::nullopt;
  if (x->type == DataType::Float32) return b.evaluate(x)->values<float>()[0];
  if (x->type == DataType::Float64) return b.evaluate(x)->values<double>()[0];
  return std::nullopt;
}

Value operand_of(Value x, ScalarOp op, std::size_t index) {
  return x != nullptr && x->applies(op) ? x->input(index) : nullptr;
}

std::optional<WithScalar> with_scalar(Builder& b, Value x, ScalarOp op) {
  if (x == nullptr || !x->applies(op)) return std::nullopt;
  if (const auto scalar = scalar_value(b, x->input(1))) return {{x->input(0), *scalar}};
  if (op != ScalarOp::Add && op != ScalarOp::Mul) return std::nullopt;
  if (const auto scalar = scalar_value(b, x->input(0))) return {{x->input(1), *scalar}};
  return std::nullopt;
}

std::optional<WithScalar> with_factor(Builder& b, Value x) {
  if (const auto quotient = with_scalar(b, x, ScalarOp::Div))
    return {{quotient->other, 1 / quotient->scalar}};
  return with_scalar(b, x, ScalarOp::Mul);
}

Value other_if(const std::optional<WithScalar>& match, double scalar) {
  constexpr double kRounding = 2e-7;
  return match && std::abs(match->scalar - scalar) <= kRounding * std::abs(scalar) ? match->other : nullptr;
}

Value below_row_reshape(Value x) {
  if (!x->is<op::Reshape>() || x->rank() == 0 || x->input()->rank() == 0) return x;
  return x->shape.back() == x->input()->shape.back() ? x->input() : x;
}

Value sole_producer(const Rewriter& rewriter, Value node, Value x) {
  const Value producer = below_row_reshape(x);
  return x->shape == node->shape && rewriter.has_one_use(x) && rewriter.has_one_use(producer) ? producer
                                                                                              : nullptr;
}

Value below_views(Value x) {
  while (x->is_view()) x = x->input();
  return x;
}

bool holds_codes(Value x) { return x->type == DataType::Int8 || x->type == DataType::UInt8; }

bool is_tame(Builder& b, ScalarOp op, Value x, float limit) {
  const graph::TensorPointer data = b.evaluate(x->unbroadcast());
  return data != nullptr && std::ranges::all_of(data->values<float>(), [&](float value) {
           return std::abs(op == ScalarOp::Div ? 1 / value : value) < limit;
         });
}

double typical_rows(Value x) {
  return graph::typical_value(graph::product(std::span(x->shape).first(x->rank() - 1)));
}

Value flipped(Builder& b, Value x) { return b.move_axis(x, x->rank() - 1, x->rank() - 2); }

bool is_weight_matrix(Value x) {
  return x->is_constant && graph::product(std::span(x->shape).first(x->rank() - 2)) == 1;
}

Value filled(Builder& b, double value, const Dim& count) {
  const auto element = static_cast<float>(value);
  return b.broadcast(b.constant(Tensor(TensorView(&element, {1}))), {count});
}

Value dense(Builder& b, Value x, Value weights, Value bias) {
  if (bias == nullptr) bias = filled(b, 0, weights->shape[1]);
  Dims shape = x->shape;
  shape.back() = weights->shape[1];
  return b.emit(op::Dense{false}, {x, weights, bias}, DataType::Float32, std::move(shape));
}

}  // namespace kaon::rewrite
