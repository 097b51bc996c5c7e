// Element-wise mathematics, comparisons, logic and casts.
#include "onnx/lower/strings.h"

namespace kaon::onnx {
namespace {

using enum ScalarOp;

template <ScalarOp kOp>
Value unary(NodeContext& node, Builder& b) {
  return b.apply(kOp, {node.input(0)});
}

// Before opset 7 the second operand's axes line up from `axis`, not from the end.
Value second_operand(NodeContext& node, Builder& b) {
  const Value y = node.input(1);
  if (node.version() >= 7 || !node.flag("broadcast") || !node.has_attribute("axis")) return y;
  const int rank = node.input(0)->rank();
  const int trailing = rank - node.axis_attribute("axis", {}, rank) - y->rank();
  if (trailing < 0) invalid_model("input 1 has too many axes to broadcast from the given axis");
  return b.reshape(y, joined(y->shape, Dims(trailing, 1)));
}

template <ScalarOp kOp>
Value binary(NodeContext& node, Builder& b) {
  return b.apply(kOp, {node.input(0), second_operand(node, b)});
}

template <ScalarOp kOp>
Value swapped(NodeContext& node, Builder& b) {
  return b.apply(kOp, {second_operand(node, b), node.input(0)});
}

template <ScalarOp kOp>
Value variadic(NodeContext& node, Builder& b) {
  Value result = node.input(0);
  for (std::size_t i = 1; i < node.input_count(); ++i) result = b.apply(kOp, {result, node.input(i)});
  return result;
}

// Rounding and its like leave integers as they are.
template <ScalarOp kOp>
Value rounding(NodeContext& node, Builder& b) {
  return is_integer(node.input(0)->type) ? node.input(0) : unary<kOp>(node, b);
}

Value error_function(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  return is_floating(x->type) ? x.apply(Erf) : x.cast(DataType::Float64).apply(Erf).cast(x->type);
}

Value mean(NodeContext& node, Builder& b) { return Formula(b, variadic<Add>(node, b)) / node.input_count(); }

Value reciprocal(NodeContext& node, Builder& b) { return 1 / Formula(b, node.input(0)); }

Value power(NodeContext& node, Builder& b) {
  const Formula base(b, node.input(0));
  const Formula exponent(b, second_operand(node, b));
  const bool is_fractional = is_integer(base->type) && is_floating(exponent->type);
  const DataType type = is_fractional ? DataType::Float64 : base->type;
  return base.cast(type).apply(Pow, exponent.cast(type)).cast(base->type);
}

Value modulo(NodeContext& node, Builder& b) {
  return b.apply(node.flag("fmod") ? Fmod : Mod, {node.input(0), node.input(1)});
}

Value bit_shift(NodeContext& node, Builder& b) {
  const bool is_left = node.choice("direction", {"LEFT", "RIGHT"}) == 0;
  return b.apply(is_left ? ShiftLeft : ShiftRight, {node.input(0), node.input(1)});
}

Value clip(NodeContext& node, Builder& b) {
  Formula x(b, node.input(0));
  if (node.version() < 11) {
    constexpr float kLargest = std::numeric_limits<float>::max();
    return x.at_least(node.float_attribute("min", -kLargest)).at_most(node.float_attribute("max", kLargest));
  }
  if (node.has_input(1)) x = x.at_least(as_scalar(b, node.input(1)));
  if (node.has_input(2)) x = x.at_most(as_scalar(b, node.input(2)));
  return x;
}

Value is_nan(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  return !x.equals(x);
}

Value is_infinite(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  const bool positive = node.flag("detect_positive", true);
  const bool negative = node.flag("detect_negative", true);
  if (positive && negative) return abs(x).equals(kInfinity);
  if (positive || negative) return x.equals(positive ? kInfinity : -kInfinity);
  return filled(b, 0, DataType::Bool, x->shape);
}

Value are_equal(NodeContext& node, Builder& b) {
  return node.input_type(0) == DataType::String ? equal_strings(b, node.input(0), node.input(1))
                                                : binary<Equal>(node, b);
}

Value select_elements(NodeContext& node, Builder& b) {
  return b.select(node.input(0), node.input(1), node.input(2));
}

Value cast_to(NodeContext& node, DataType type) {
  if (node.input_type(0) == type) return node.input(0);
  const bool has_strings = type == DataType::String || node.input_type(0) == DataType::String;
  node.set_output(0, has_strings ? cast_strings(node, node.input(0), type) : node.input(0), type);
  return nullptr;
}

Value cast(NodeContext& node, Builder&) { return cast_to(node, to_data_type(node.int_attribute("to"))); }

Value cast_like(NodeContext& node, Builder&) { return cast_to(node, node.input_type(1)); }

}  // namespace

Family arithmetic_family() {
  return {"Arithmetic and logic",
          {
              {kOnnx, "Abs", 1, unary<Abs>},
              {kOnnx, "Acos", 7, unary<Acos>},
              {kOnnx, "Acosh", 9, unary<Acosh>},
              {kOnnx, "Add", 1, binary<Add>},
              {kOnnx, "And", 1, binary<And>},
              {kOnnx, "Asin", 7, unary<Asin>},
              {kOnnx, "Asinh", 9, unary<Asinh>},
              {kOnnx, "Atan", 7, unary<Atan>},
              {kOnnx, "Atanh", 9, unary<Atanh>},
              {kOnnx, "BitShift", 11, bit_shift},
              {kOnnx, "BitwiseAnd", 18, binary<And>},
              {kOnnx, "BitwiseNot", 18, unary<Not>},
              {kOnnx, "BitwiseOr", 18, binary<Or>},
              {kOnnx, "BitwiseXor", 18, binary<Xor>},
              {kOnnx, "Cast", 6, cast, "Floats outside an integer type's range saturate."},
              {kOnnx, "CastLike", 15, cast_like},
              {kOnnx, "Ceil", 1, rounding<Ceil>},
              {kOnnx, "Clip", 1, clip},
              {kOnnx, "Cos", 7, unary<Cos>},
              {kOnnx, "Cosh", 9, unary<Cosh>},
              {kOnnx, "Div", 1, binary<Div>, "An integer divided by zero is 0."},
              {kOnnx, "Equal", 1, are_equal},
              {kOnnx, "Erf", 9, error_function},
              {kOnnx, "Exp", 1, unary<Exp>},
              {kOnnx, "Expm1", 29, unary<Expm1>},
              {kOnnx, "Floor", 1, rounding<Floor>},
              {kOnnx, "Greater", 1, swapped<Less>},
              {kOnnx, "GreaterOrEqual", 12, swapped<LessEqual>},
              {kOnnx, "IsInf", 10, is_infinite},
              {kOnnx, "IsNaN", 9, is_nan},
              {kOnnx, "Less", 1, binary<Less>},
              {kOnnx, "LessOrEqual", 12, binary<LessEqual>},
              {kOnnx, "Log", 1, unary<Log>},
              {kOnnx, "Log1p", 29, unary<Log1p>},
              {kOnnx, "Max", 1, variadic<Max>},
              {kOnnx, "Mean", 1, mean},
              {kOnnx, "Min", 1, variadic<Min>},
              {kOnnx, "Mod", 10, modulo},
              {kOnnx, "Mul", 1, binary<Mul>},
              {kOnnx, "Neg", 1, unary<Neg>},
              {kOnnx, "Not", 1, unary<Not>},
              {kOnnx, "Or", 1, binary<Or>},
              {kOnnx, "Pow", 1, power},
              {kOnnx, "Reciprocal", 1, reciprocal},
              {kOnnx, "Round", 11, rounding<Round>},
              {kOnnx, "Sign", 9, unary<Sign>},
              {kOnnx, "Sin", 7, unary<Sin>},
              {kOnnx, "Sinh", 9, unary<Sinh>},
              {kOnnx, "Sqrt", 1, unary<Sqrt>},
              {kOnnx, "Sub", 1, binary<Sub>},
              {kOnnx, "Sum", 1, variadic<Add>},
              {kOnnx, "Tan", 7, unary<Tan>},
              {kOnnx, "Tanh", 1, unary<Tanh>},
              {kOnnx, "Where", 9, select_elements},
              {kOnnx, "Xor", 1, binary<Xor>},
          }};
}

}  // namespace kaon::onnx
