// The passes, in the order in which they run. Each is described in the file of its name.
#pragma once

#include "rewrite/rewriter.h"

namespace kaon::rewrite {

void optimize_bodies(Rewriter& rewriter);
void simplify(Rewriter& rewriter);
void recognize_functions(Rewriter& rewriter);
void refine_log_sums(Rewriter& rewriter);
void recognize_attention(Rewriter& rewriter);
void recognize_one_hot(Rewriter& rewriter);
void unstack_sums(Rewriter& rewriter);
void sink_transposes(Rewriter& rewriter);
void recognize_integers(Rewriter& rewriter);
void requantize(Rewriter& rewriter);
void fold_affine(Rewriter& rewriter);
void narrow_before_scatter(Rewriter& rewriter);
void simplify_windows(Rewriter& rewriter);
void distribute_products(Rewriter& rewriter);
void attach_epilogues(Rewriter& rewriter);
void fold_constants(Rewriter& rewriter);
void fuse_maps(Rewriter& rewriter);

}  // namespace kaon::rewrite
