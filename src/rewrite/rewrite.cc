#include "rewrite/rewrite.h"

#include "rewrite/passes.h"

namespace kaon::rewrite {

graph::Graph optimize(const graph::Graph& graph, const graph::Evaluator& evaluator) {
  Rewriter rewriter(graph, evaluator);
  for (const auto pass :
       {optimize_bodies, simplify, recognize_functions, refine_log_sums, recognize_attention,
        recognize_one_hot, unstack_sums, sink_transposes, recognize_integers, requantize, fold_affine,
        narrow_before_scatter, simplify_windows, distribute_products, attach_epilogues, fold_constants,
        fuse_maps}) {
    pass(rewriter);
  }
  return std::move(rewriter).finish();
}

}  // namespace kaon::rewrite
