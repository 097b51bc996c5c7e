// What patterns ask, and build. Those up to `other_if` answer null or nothing for null, so that they chain.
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

// What gives all of `node`'s operand `x`, and nothing else; or null.
Value sole_producer(const Rewriter& rewriter, Value node, Value x);

Value below_views(Value x);

// Whether it is of 8-bit integers.
bool holds_codes(Value x);

// Whether `x` is constant, and the magnitude of each element, or for a Div of its inverse, is below `limit`.
// The default suits a factor that is to move: an infinite one would turn each zero that it met into NaN.
bool is_tame(Builder& b, ScalarOp op, Value x, float limit = 1e18F);

// A guess at the size of all axes but the last.
double typical_rows(Value x);

// With its last two axes swapped.
Value flipped(Builder& b, Value x);

// Whether an operand of a MatMul is one constant matrix.
bool is_weight_matrix(Value x);

// A float32 vector.
Value filled(Builder& b, double value, const Dim& count);

// x * weights + bias, which may be null.
Value dense(Builder& b, Value x, Value weights, Value bias = nullptr);

}  // namespace kaon::rewrite
