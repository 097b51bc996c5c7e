// For a model that runs and gives wrong numbers. SessionOptions::tracer shows what each node computes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kaon/agreement.h"
#include "kaon/export.h"
#include "kaon/model_source.h"
#include "kaon/session.h"

namespace kaon {

struct NonFinite {
  std::size_t nans = 0;
  std::size_t infinities = 0;
};

KAON_API NonFinite count_non_finite(const TensorView& tensor);

// A value on which two runs disagree, in the sense of kaon/agreement.h.
struct Parting {
  ModelNode node;
  std::string name;
  std::size_t iteration;  // how often the node had run before
  Difference difference;
};

struct NodeComparison {
  double tolerance = 0;
  std::size_t values = 0;    // that agree, before any parting
  double largest_error = 0;  // among those
  std::optional<Parting> parting;
};

// Runs the model under both sets of options, and finds the first node at which they part. Without a
// tolerance it takes the default for the coarser of the two. It holds about a gigabyte of values at most.
KAON_API NodeComparison compare_nodes(const ModelSource& model, std::span<const Input> inputs,
                                      SessionOptions options, SessionOptions reference,
                                      std::optional<double> tolerance = std::nullopt);

// With the rewrites before it the outputs agree with those of the model as it was lowered. With it they do
// not.
struct ChangingRewrite {
  // From 1. It is 0 if the outputs differ with no rewrite at all, by folding, fusing or tiling.
  std::size_t number;
  std::string pass;
  std::vector<ModelNode> nodes;
  std::string output;
  Difference difference;
};

struct RewriteComparison {
  double tolerance = 0;
  std::size_t rewrites = 0;
  std::optional<ChangingRewrite> change;
};

// Bisects the rewrites if the outputs with all of them differ from those with none.
KAON_API RewriteComparison compare_rewrites(const ModelSource& model, std::span<const Input> inputs,
                                            SessionOptions options,
                                            std::optional<double> tolerance = std::nullopt);

}  // namespace kaon
