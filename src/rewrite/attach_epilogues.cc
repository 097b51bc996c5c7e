// A Dense adds a residual and rectifies while its sums are still in registers.
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

// The Dense that gives all of `node`'s operand `x`, and nothing else, and has not been rectified yet.
Value open_dense(const Rewriter& rewriter, Value node, Value x) {
  const Value dense = below_row_reshape(x);
  const bool open = dense->is<op::Dense>() && !dense->as<op::Dense>()->rectify && x->shape == node->shape;
  return open && rewriter.has_one_use(x) && rewriter.has_one_use(dense) ? dense : nullptr;
}

Value with_addend(Rewriter& rewriter, Value node, std::size_t side) {
  Builder& b = rewriter.builder();
  const Value dense = open_dense(rewriter, node, node->input(side));
  Value addend = node->input(1 - side);
  if (dense == nullptr || dense->inputs.size() > 3 || addend->shape.back() != node->shape.back())
    return nullptr;
  if (dense->shape != node->shape) {
    if (addend->shape != node->shape) return nullptr;
    addend = b.reshape(addend, dense->shape);
  }
  Values inputs = dense->inputs;
  inputs.push_back(addend);
  return b.reshape(b.emit(dense->op, std::move(inputs), dense->type, dense->shape), node->shape);
}

Value attached(Rewriter& rewriter, Value node) {
  Builder& b = rewriter.builder();
  if (node->applies(ScalarOp::Add)) {
    // The later operand is tried first, so that neither has to wait for the other.
    const std::size_t later = node->input(1)->id > node->input(0)->id ? 1 : 0;
    const Value sum = with_addend(rewriter, node, later);
    return sum != nullptr ? sum : with_addend(rewriter, node, 1 - later);
  }
  const Value rectified = other_if(with_scalar(b, node, ScalarOp::Max), 0);
  const Value dense = rectified != nullptr ? open_dense(rewriter, node, rectified) : nullptr;
  if (dense == nullptr) return nullptr;
  return b.reshape(b.emit(op::Dense{true}, dense->inputs, dense->type, dense->shape), node->shape);
}

}  // namespace

void attach_epilogues(Rewriter& rewriter) {
  rewriter.improve([&](Value node) { return attached(rewriter, node); });
}

}  // namespace kaon::rewrite
