// Local identities, which also give later patterns fewer spellings to know.
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

Value without_identity(Builder& b, Value node) {
  for (const ScalarOp op : {ScalarOp::Add, ScalarOp::Sub, ScalarOp::Mul, ScalarOp::Div, ScalarOp::Pow}) {
    const double identity = op == ScalarOp::Add || op == ScalarOp::Sub ? 0 : 1;
    if (const auto match = with_scalar(b, node, op); match && match->scalar == identity) return match->other;
  }
  return nullptr;
}

Value small_power(Builder& b, Value node) {
  const auto power = with_scalar(b, node, ScalarOp::Pow);
  if (!power) return nullptr;
  const Value x = power->other;
  if (power->scalar == 2) return b.mul(x, x);
  if (power->scalar == 3) return b.mul(b.mul(x, x), x);
  if (power->scalar == 4) return b.mul(b.mul(x, x), b.mul(x, x));
  return power->scalar == -1 ? b.div(b.scalar(1, x->type), x) : nullptr;
}

Value simple_select(Builder& b, Value node) {
  Value condition = node->input(0), if_true = node->input(1), if_false = node->input(2);
  if (condition->applies(ScalarOp::Not)) {
    condition = condition->input();
    std::swap(if_true, if_false);
  }
  // A softmax whose NaNs are replaced by zeros.
  if (if_true->is<op::Softmax>() && condition->applies(ScalarOp::Equal) &&
      condition->inputs == Values{if_true, if_true} && scalar_value(b, if_false) == 0.0) {
    return b.softmax(if_true->input(), node->rank() - 1, UndefinedRow::Zero);
  }
  // A leaky ReLU.
  const auto leak = with_scalar(b, if_true, ScalarOp::Mul);
  if (leak && leak->other == if_false && leak->scalar > 0 && leak->scalar <= 1 &&
      other_if(with_scalar(b, condition, ScalarOp::Less), 0) == if_false) {
    return b.apply(ScalarOp::Max, {if_true, if_false});
  }
  return b.select(condition, if_true, if_false);
}

Value simplified(Builder& b, Value node) {
  // An outer product, as masks are often made.
  if (node->is<op::MatMul>() && node->input()->shape.back() == 1)
    return b.mul(node->input(0), node->input(1));
  if (!node->is<op::Apply>()) return nullptr;
  if (node->applies(ScalarOp::Select)) return simple_select(b, node);
  if (const Value x = operand_of(operand_of(node, ScalarOp::Not), ScalarOp::Not)) return x;
  if (const Value x = without_identity(b, node)) return x;
  return small_power(b, node);
}

}  // namespace

void simplify(Rewriter& rewriter) {
  rewriter.improve([&](Value node) { return simplified(rewriter.builder(), node); });
}

}  // namespace kaon::rewrite
