// Finds layer normalisation, GELU and Mish where they are spelled out.
#include <numbers>

#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

struct Mean {
  Value of;
  int axis;
};

std::optional<Mean> as_mean(Builder& b, Value x) {
  const auto scaled = with_factor(b, x);
  const auto* sum = scaled ? scaled->other->as<op::Reduce>() : nullptr;
  if (sum == nullptr || sum->combine != Combine::Sum) return std::nullopt;
  const Value of = scaled->other->input();
  const std::optional<std::int64_t> count = of->shape[sum->axis].constant();
  if (!count || other_if(scaled, 1 / static_cast<double>(*count)) == nullptr) return std::nullopt;
  return {{of, sum->axis}};
}

// d / sqrt(mean(d * d) + epsilon), where d may be x - mean(x).
Value normalization(Builder& b, Value deviation, Value spread) {
  const auto regularized = with_scalar(b, operand_of(spread, ScalarOp::Sqrt), ScalarOp::Add);
  const auto variance = regularized ? as_mean(b, regularized->other) : std::nullopt;
  if (!variance || !variance->of->applies(ScalarOp::Mul) ||
      variance->of->inputs != Values{deviation, deviation}) {
    return nullptr;
  }
  const auto mean = as_mean(b, operand_of(deviation, ScalarOp::Sub, 1));
  const bool centered = mean && mean->of == deviation->input(0) && mean->axis == variance->axis;
  const int last = deviation->rank() - 1;
  const Value rows = b.move_axis(centered ? mean->of : deviation, variance->axis, last);
  return b.move_axis(b.normalize(rows, last, static_cast<float>(regularized->scalar), centered), last,
                     variance->axis);
}

// The denominator of 1 / x.
Value inverted(Builder& b, Value x) {
  return scalar_value(b, operand_of(x, ScalarOp::Div)) == 1.0 ? x->input(1) : nullptr;
}

// The x of 1 + erf(x / sqrt 2).
Value gelu_argument(Builder& b, Value gate) {
  const Value erf = other_if(with_scalar(b, gate, ScalarOp::Add), 1);
  return other_if(with_factor(b, operand_of(erf, ScalarOp::Erf)), 1 / std::numbers::sqrt2);
}

// x, 1/2 and the gate, multiplied in any order.
Value gelu(Builder& b, Value node) {
  const auto halved = [&](Value x) { return other_if(with_factor(b, x), 0.5); };
  const Value whole = halved(node);
  const Value product = whole != nullptr ? whole : node;
  if (!product->applies(ScalarOp::Mul)) return nullptr;
  for (const std::size_t side : {0, 1}) {
    const Value x = product->input(side), gate = product->input(1 - side);
    Value argument = nullptr;
    if (whole != nullptr) {
      argument = gelu_argument(b, gate) == x ? x : nullptr;
    } else if (gelu_argument(b, halved(gate)) == x) {
      argument = x;
    } else if (gelu_argument(b, gate) == halved(x)) {
      argument = halved(x);
    }
    if (argument != nullptr) return b.apply(ScalarOp::Gelu, {argument});
  }
  return nullptr;
}

// Mish's gate needs one exponential: tanh(softplus(x)) = t / (t + 2), where t = e^x (e^x + 2).
Value mish_gate(Builder& b, Value x) {
  const Value two = b.scalar(2, x->type);
  const Value power = b.apply(ScalarOp::Exp, {b.apply(ScalarOp::Min, {x, b.scalar(20, x->type)})});
  const Value t = b.mul(power, b.add(power, two));
  return b.div(t, b.add(t, two));
}

Value recognized(Builder& b, Value node) {
  if (node->type != DataType::Float32) return nullptr;
  if (const Value x = operand_of(operand_of(node, ScalarOp::Tanh), ScalarOp::Softplus))
    return mish_gate(b, x);
  if (node->applies(ScalarOp::Div)) {
    if (const Value found = normalization(b, node->input(0), node->input(1))) return found;
  } else if (node->applies(ScalarOp::Mul)) {
    for (const std::size_t side : {0, 1}) {
      if (const Value found = normalization(b, node->input(side), inverted(b, node->input(1 - side))))
        return found;
    }
  }
  return gelu(b, node);
}

}  // namespace

void recognize_functions(Rewriter& rewriter) {
  rewriter.improve([&](Value node) { return recognized(rewriter.builder(), node); });
}

}  // namespace kaon::rewrite
