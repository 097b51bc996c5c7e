// The bodies of If and Loop are rewritten as any graph.
#include "rewrite/passes.h"
#include "rewrite/rewrite.h"

namespace kaon::rewrite {
namespace {

void optimize_body(op::Body& body, Rewriter& rewriter) {
  if (body.failure) return;
  try {
    body.graph = std::make_shared<const graph::Graph>(
        optimize(*body.graph, rewriter.builder().evaluator(), rewriter.filter()));
  } catch (const Error& error) {
    // Folding has found what a run of the body would find, and there may never be one.
    if (error.code() != ErrorCode::InvalidModel) throw;
    body = {nullptr, std::make_shared<const Error>(error), body.captures};
  }
}

}  // namespace

void optimize_bodies(Rewriter& rewriter) {
  if (!rewriter.has<op::If, op::Loop>()) return;
  Builder& b = rewriter.builder();
  rewriter.replace([&](Value node) {
    if (!node->is<op::If>() && !node->is<op::Loop>()) return rewriter.rebuild(node);
    graph::Op op = node->op;
    for (op::Body& body : graph::bodies_in(op)) optimize_body(body, rewriter);
    Values inputs = node->inputs;
    for (Value& input : inputs) input = rewriter[input];
    return b.emit(std::move(op), std::move(inputs), node->type, node->shape);
  });
}

}  // namespace kaon::rewrite
