// A Conv takes in the zeros that are put around its input. A sum over a window commutes with a Dense, so the
// two go in the order that leaves less to do.
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

Value without_padding(Builder& b, Value node) {
  op::Conv conv = *node->as<op::Conv>();
  Values inputs = node->inputs;
  while (const auto* concat = inputs[0]->as<op::Concat>()) {
    if (concat->axis == 0 || concat->axis == node->rank() - 1) break;
    std::span parts(inputs[0]->inputs);
    const Dim before = scalar_value(b, parts.front()) == 0.0 ? parts.front()->shape[concat->axis] : 0;
    if (before != 0) parts = parts.subspan(1);
    if (parts.size() == 2 && scalar_value(b, parts.back()) == 0.0) parts = parts.first(1);
    if (parts.size() != 1 || !before.is_constant()) break;
    conv.window.before[concat->axis - 1] = conv.window.before[concat->axis - 1] + before;
    inputs[0] = parts.front();
  }
  return b.emit(std::move(conv), std::move(inputs), node->type, node->shape);
}

bool sums(Value x) { return x->is<op::Pool>() && x->as<op::Pool>()->combine == Combine::Sum; }

// Fewer pixels for the product count most, and then fewer channels for the pool.
bool is_better_pooled_first(Value input, Value output, Value weights) {
  return typical_rows(output) < typical_rows(input) || known_at_most(weights->shape[0], weights->shape[1]);
}

Value no_bias(Builder& b, Value product) { return filled(b, 0, product->shape.back()); }

Value pooled(Builder& b, Value pool, Value x) {
  Dims shape = pool->shape;
  shape.back() = x->shape.back();
  return b.emit(pool->op, {x}, x->type, std::move(shape));
}

// Each output gets the bias once for each of its taps that is not on padding.
Value pool_first(Builder& b, Value pool) {
  const Value product = pool->input();
  if (!is_better_pooled_first(product, pool, product->input(1))) return nullptr;
  const graph::Window& window = pool->as<op::Pool>()->window;
  double taps = 1;
  for (std::size_t axis = 0; axis < window.axes.size(); ++axis) {
    const graph::Window::Axis& along = window.axes[axis];
    const Dim reach = (pool->shape[axis + 1] - 1) * along.stride + (along.taps - 1) * along.dilation;
    if (window.before[axis] != 0 || !known_less(reach, product->shape[axis + 1])) return nullptr;
    taps *= static_cast<double>(along.taps);
  }
  return dense(b, pooled(b, pool, product->input()), product->input(1),
               b.mul(product->input(2), b.scalar(taps, pool->type)));
}

Value product_first(Builder& b, Value product) {
  const Value pool = product->input(), weights = product->input(1);
  if (is_better_pooled_first(pool->input(), pool, weights)) return nullptr;
  return b.add(pooled(b, pool, dense(b, pool->input(), weights, no_bias(b, product))), product->input(2));
}

Value simplified(Rewriter& rewriter, Value node) {
  Builder& b = rewriter.builder();
  if (node->is<op::Conv>()) return without_padding(b, node);
  if (node->inputs.empty() || !rewriter.has_one_use(node->input())) return nullptr;
  if (sums(node) && node->input()->is<op::Dense>()) return pool_first(b, node);
  return node->is<op::Dense>() && sums(node->input()) ? product_first(b, node) : nullptr;
}

}  // namespace

void simplify_windows(Rewriter& rewriter) {
  if (!rewriter.has<op::Conv, op::Pool>()) return;
  rewriter.improve([&](Value node) { return simplified(rewriter, node); });
}

}  // namespace kaon::rewrite
