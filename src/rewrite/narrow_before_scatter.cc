// A Dense that narrows its rows runs before the sum over a graph's edges, and not after it:
//
//   (scatter_sum(x[senders]) / degree) * W  =  scatter_sum((x * W)[senders]) / degree
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

constexpr int kMaxDepth = 6;

class Narrower {
 public:
  Narrower(Rewriter& rewriter, Value node) : rewriter_(rewriter), b_(rewriter.builder()), node_(node) {}

  // x * W, or null unless `x` is made from a gathered table by scaling rows and summing them.
  Value narrowed(Value x, bool summed = false, int depth = 0) {
    if (x->rank() != 2 || depth > kMaxDepth || !rewriter_.has_one_use(x)) return nullptr;
    const Value zero = b_.scalar(0, DataType::Float32);
    if (const auto* gather = x->as<op::Gather>()) {
      if (!summed || gather->axis != 0 || x->input()->rank() != 2) return nullptr;
      const Value table = dense(b_, x->input(), node_->input(1));
      return b_.gather(table, x->input(1), 0);
    }
    if (const auto* scatter = x->as<op::Scatter>()) {
      if (scatter->combine != Combine::Sum || scalar_value(b_, x->input()) != 0.0) return nullptr;
      const Value updates = narrowed(x->input(2), true, depth + 1);
      if (updates == nullptr) return nullptr;
      return b_.scatter(b_.broadcast(zero, {x->shape[0], updates->shape[1]}), x->input(1), updates,
                        Combine::Sum);
    }
    if (!x->applies(ScalarOp::Mul) && !x->applies(ScalarOp::Div)) return nullptr;
    const std::size_t side = x->applies(ScalarOp::Mul) && x->input(0)->shape[1] == 1 ? 1 : 0;
    Values operands = x->inputs;
    if (operands[1 - side]->shape[1] != 1) return nullptr;
    operands[side] = narrowed(operands[side], summed, depth + 1);
    return operands[side] != nullptr ? b_.apply(x->as<op::Apply>()->op, operands) : nullptr;
  }

 private:
  Rewriter& rewriter_;
  Builder& b_;
  Value node_;
};

Value moved(Rewriter& rewriter, Value node) {
  if (!node->is<op::Dense>() || !known_at_most(2 * node->shape.back(), node->input()->shape.back()))
    return nullptr;
  const Value product = Narrower(rewriter, node).narrowed(node->input());
  return product != nullptr ? rewriter.builder().add(product, node->input(2)) : nullptr;
}

}  // namespace

void narrow_before_scatter(Rewriter& rewriter) {
  if (!rewriter.has<op::Scatter>()) return;
  rewriter.improve([&](Value node) { return moved(rewriter, node); });
}

}  // namespace kaon::rewrite
