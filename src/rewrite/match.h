// Questions that patterns ask. Each answers null or nothing for a null value, so that they chain.
#pragma once

#include <optional>

#include "rewrite/rewriter.h"

namespace kaon::rewrite {

// The value of a floating-point constant whose elements are all one and the same.
std::optional<double> scalar_value(Builder& b, Value x);

// Operand `index` of `x`, if it applies `op`.
Value operand_of(Value x, ScalarOp op, std::size_t index = 0);

// For x = op(other, constant), or op(constant, other) if the order does not matter.
struct WithScalar {
  Value other;
  double scalar;
};
std::optional<WithScalar> with_scalar(Builder& b, Value x, ScalarOp op);
// The same for a product or a quotient, as a factor.
std::optional<WithScalar> with_factor(Builder& b, Value x);
// The other operand, if the constant is within rounding of `scalar`.
Value other_if(const std::optional<WithScalar>& match, double scalar);

// What is below a Reshape that keeps the last axis; otherwise `x`.
Value below_row_reshape(Value x);

// With its last two axes swapped.
Value flipped(Builder& b, Value x);

// Whether an operand of a MatMul is one constant matrix.
bool is_weight_matrix(Value x);

// x * weights + bias.
Value dense(Builder& b, Value x, Value weights, Value bias);

}  // namespace kaon::rewrite
