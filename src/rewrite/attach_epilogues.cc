// Operations that write rows add a residual and rectify while the values are still in registers.
#include <algorithm>

#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

// Null for an operation that cannot rectify.
bool* rectify_flag(graph::Op& op) {
  return std::visit(
      [](auto& kind) -> bool* {
        if constexpr (requires { kind.rectify; }) return &kind.rectify;
        return nullptr;
      },
      op);
}

Value product_with_addend(Builder& b, Value node, Value product, Value addend) {
  const auto* dense = product->as<op::Dense>();
  const auto* conv = product->as<op::Conv>();
  const bool open = (dense != nullptr && !dense->rectify) || (conv != nullptr && !conv->rectify);
  if (!open || product->inputs.size() > 3) return nullptr;
  if (product->shape != node->shape || conv != nullptr) {
    if (addend->shape != node->shape) return nullptr;
    addend = b.reshape(addend, product->shape);
  }
  Values inputs = product->inputs;
  inputs.push_back(addend);
  return b.reshape(b.emit(product->op, std::move(inputs), product->type, product->shape), node->shape);
}

Value gather_with_addend(Builder& b, Value node, Value gather, Value addend) {
  constexpr std::int64_t kShortestRow = 4;
  if (!gather->is<op::Gather>() || gather->is_constant || !known_at_most(kShortestRow, node->shape.back()))
    return nullptr;
  const int axis = gather->as<op::Gather>()->axis;
  const auto outer = [axis](Value x) { return std::span(x->shape).first(std::min(axis, x->rank() - 1)); };
  if (axis + 2 != gather->input()->rank() || !std::ranges::equal(outer(gather), outer(node))) return nullptr;
  const Value indices = b.reshape(gather->input(1), Dims(node->shape.begin() + axis, node->shape.end() - 1));
  return b.emit(op::GatherAdd{false}, {gather->input(), indices, addend}, node->type, node->shape);
}

Value with_addend(Rewriter& rewriter, Value node) {
  // The later operand is tried first, so that neither has to wait for the other.
  const std::size_t later = node->input(1)->id > node->input(0)->id ? 1 : 0;
  // A product that is smaller than the sum is no producer of it, so a gather gets its turn.
  for (const auto attach : {product_with_addend, gather_with_addend}) {
    for (const std::size_t side : {later, 1 - later}) {
      const Value producer = sole_producer(rewriter, node, node->input(side)), addend = node->input(1 - side);
      if (producer == nullptr || addend->shape.back() != node->shape.back()) continue;
      if (const Value sum = attach(rewriter.builder(), node, producer, addend)) return sum;
    }
  }
  return nullptr;
}

Value attached(Rewriter& rewriter, Value node) {
  if (node->type != DataType::Float32 || node->rank() == 0) return nullptr;
  if (node->applies(ScalarOp::Add)) return with_addend(rewriter, node);
  Builder& b = rewriter.builder();
  const Value rectified = other_if(with_scalar(b, node, ScalarOp::Max), 0);
  const Value producer = rectified != nullptr ? sole_producer(rewriter, node, rectified) : nullptr;
  if (producer == nullptr) return nullptr;
  graph::Op op = producer->op;
  bool* rectify = rectify_flag(op);
  if (rectify == nullptr) return nullptr;
  *rectify = true;
  return b.reshape(b.emit(std::move(op), producer->inputs, producer->type, producer->shape), node->shape);
}

}  // namespace

void attach_epilogues(Rewriter& rewriter) {
  rewriter.improve([&](Value node) { return attached(rewriter, node); });
}

}  // namespace kaon::rewrite
