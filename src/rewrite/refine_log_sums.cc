// The sum in a log-softmax is 1 for the largest element plus the rest, which rounding loses if they are
// small:
//
//   log(sum(exp(x - max x)))  =  log1p(the sum without that 1)
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

// The Reduce that `x` is, if it has that combination.
const op::Reduce* as_reduction(Value x, Combine combine) {
  const auto* reduce = x != nullptr ? x->as<op::Reduce>() : nullptr;
  return reduce != nullptr && reduce->combine == combine ? reduce : nullptr;
}

Value refined(Builder& b, Value node) {
  const Value total = operand_of(node, ScalarOp::Log);
  const op::Reduce* sum = as_reduction(total, Combine::Sum);
  const Value shifted = sum != nullptr ? operand_of(total->input(), ScalarOp::Exp) : nullptr;
  const Value peak = operand_of(shifted, ScalarOp::Sub, 1);
  const op::Reduce* largest = as_reduction(peak, Combine::Max);
  if (largest == nullptr || largest->axis != sum->axis || peak->input() != shifted->input(0)) return nullptr;

  const Value zero = b.scalar(0, node->type);
  const Value is_peak = b.apply(ScalarOp::Equal, {shifted, zero});
  const Value peaks = b.reduce(Combine::Sum, b.cast(is_peak, node->type), {sum->axis});
  const Value rest = b.reduce(Combine::Sum, b.select(is_peak, zero, total->input()), {sum->axis});
  return b.apply(ScalarOp::Log1p, {b.add(b.sub(peaks, b.scalar(1, node->type)), rest)});
}

}  // namespace

void refine_log_sums(Rewriter& rewriter) {
  if (!rewriter.has<op::Reduce>()) return;
  rewriter.improve([&](Value node) { return refined(rewriter.builder(), node); });
}

}  // namespace kaon::rewrite
