#include "rewrite/rewrite.h"

#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(Rewriter&);
};

constexpr Pass kPasses[] = {
    {"optimize_bodies", optimize_bodies},
    {"simplify", simplify},
    {"recognize_functions", recognize_functions},
    {"refine_log_sums", refine_log_sums},
    {"recognize_attention", recognize_attention},
    {"recognize_one_hot", recognize_one_hot},
    {"unstack_sums", unstack_sums},
    {"sink_transposes", sink_transposes},
    {"recognize_integers", recognize_integers},
    {"requantize", requantize},
    {"fold_affine", fold_affine},
    {"narrow_before_scatter", narrow_before_scatter},
    {"simplify_windows", simplify_windows},
    {"distribute_products", distribute_products},
    {"attach_epilogues", attach_epilogues},
    {"fold_constants", fold_constants},
    {"fuse_maps", fuse_maps},
};

}  // namespace

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  for (const Pass& pass : kPasses) names.push_back(pass.name);
  return names;
}

graph::Graph optimize(const graph::Graph& graph, const graph::Evaluator& evaluator,
                      const RewriteFilter& filter, std::string_view last_pass) {
  Rewriter rewriter(graph, evaluator, filter);
  for (const Pass& pass : kPasses) {
    rewriter.begin_pass(pass.name);
    pass.run(rewriter);
    if (pass.name == last_pass) break;
  }
  return std::move(rewriter).finish();
}

}  // namespace kaon::rewrite
