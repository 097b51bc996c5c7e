#pragma once

#include <algorithm>

#include "rewrite/rewriter.h"

namespace kaon::rewrite {

// Collects an expression and the values that are its operands.
struct ExpressionBuilder {
  graph::Expression expression;
  Values operands;

  // The entry for a value that comes from outside the expression.
  int leaf(Builder& b, Value x) {
    // A literal could not keep a string's text alive.
    if (x->is_constant && x->element_count() == 1 && x->type != DataType::String)
      return expression.literal(b.evaluate(x)->data(), x->type);
    const auto position = std::ranges::find(operands, x) - operands.begin();
    if (position == std::ssize(operands)) operands.push_back(x);
    return expression.operand(static_cast<int>(position), x->type);
  }

  bool is_within_limits() const {
    return operands.size() <= graph::Expression::kMaxOperands &&
           expression.entries().size() <= graph::Expression::kMaxEntries;
  }
};

}  // namespace kaon::rewrite
