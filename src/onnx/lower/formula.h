// Element-wise arithmetic on values, written as in a paper. A number or a size takes the value's type.
//
//   const Formula x(b, node.input(0));
//   return where(x < 0, alpha * x, x);
#pragma once

#include <concepts>
#include <type_traits>

#include "graph/builder.h"

namespace kaon::onnx {

template <class T>
concept Number = std::is_arithmetic_v<T>;

class Formula {
 public:
  Formula(graph::Builder& builder, graph::Value value) : builder_(&builder), value_(value) {}

  operator graph::Value() const { return value_; }  // NOLINT(google-explicit-constructor)
  graph::Value operator->() const { return value_; }

  // A value, a number or a size, as an operand beside this one.
  Formula like(graph::Value other) const { return {*builder_, other}; }
  Formula like(const graph::Dim& size) const { return like(builder_->size(size)).cast(value_->type); }
  Formula like(Number auto number) const {
    return like(builder_->scalar(static_cast<double>(number), value_->type));
  }

  Formula cast(DataType type) const { return like(builder_->cast(value_, type)); }
  Formula apply(ScalarOp op, const auto&... others) const {
    return like(builder_->apply(op, {value_, like(others)...}));
  }

  Formula operator-() const { return apply(ScalarOp::Neg); }
  Formula operator!() const { return apply(ScalarOp::Not); }
  Formula operator+(const auto& other) const { return apply(ScalarOp::Add, other); }
  Formula operator-(const auto& other) const { return apply(ScalarOp::Sub, other); }
  Formula operator*(const auto& other) const { return apply(ScalarOp::Mul, other); }
  Formula operator/(const auto& other) const { return apply(ScalarOp::Div, other); }
  Formula operator%(const auto& other) const { return apply(ScalarOp::Mod, other); }
  Formula operator&(const auto& other) const { return apply(ScalarOp::And, other); }
  Formula operator|(const auto& other) const { return apply(ScalarOp::Or, other); }
  Formula operator<(const auto& other) const { return apply(ScalarOp::Less, other); }
  Formula operator<=(const auto& other) const { return apply(ScalarOp::LessEqual, other); }
  Formula operator>(const auto& other) const { return like(other) < *this; }
  Formula operator>=(const auto& other) const { return like(other) <= *this; }
  Formula equals(const auto& other) const { return apply(ScalarOp::Equal, other); }

  Formula at_least(const auto& low) const { return apply(ScalarOp::Max, low); }
  Formula at_most(const auto& high) const { return apply(ScalarOp::Min, high); }
  // These two add nothing to the graph for a factor of 1 or an offset that is null.
  Formula scaled(double factor) const { return factor == 1 ? *this : *this * factor; }
  Formula plus_optional(graph::Value offset) const { return offset == nullptr ? *this : *this + offset; }

 private:
  graph::Builder* builder_;
  graph::Value value_;
};

Formula operator+(Number auto a, const Formula& b) { return b + a; }
Formula operator*(Number auto a, const Formula& b) { return b * a; }
Formula operator-(Number auto a, const Formula& b) { return b.like(a) - b; }
Formula operator/(Number auto a, const Formula& b) { return b.like(a) / b; }

Formula where(const Formula& condition, const Formula& if_true, const auto& if_false) {
  return condition.apply(ScalarOp::Select, if_true, if_true.like(if_false));
}

inline Formula abs(const Formula& x) { return x.apply(ScalarOp::Abs); }
inline Formula sqrt(const Formula& x) { return x.apply(ScalarOp::Sqrt); }
inline Formula exp(const Formula& x) { return x.apply(ScalarOp::Exp); }
inline Formula log(const Formula& x) { return x.apply(ScalarOp::Log); }
inline Formula tanh(const Formula& x) { return x.apply(ScalarOp::Tanh); }
inline Formula sigmoid(const Formula& x) { return x.apply(ScalarOp::Sigmoid); }

}  // namespace kaon::onnx
