// Tree ensembles on float32 or float64 features.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "base/forest.h"
#include "kernels/dispatch.h"
#include "kernels/matrix.h"

namespace kaon::kernels {

// A forest laid out for walking. The roots come first, and the two branches of a split lie side by side, so
// a step adds the outcome of a comparison to a position. A leaf leads to itself.
template <class T>
struct PackedForest {
  using Word = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

  struct Record {
    T value;    // a split's threshold; a leaf's weight, or else its position as a Word's bits
    Word link;  // from the top: whether to negate, the next position, and `feature_bits` of feature
  };

  // Trees before `end` whose leaves each have one weight, for the same target.
  struct Run {
    std::int32_t target;
    std::int32_t end;
  };

  explicit PackedForest(const Forest& forest);

  std::vector<Record> records;
  int feature_bits;
  std::vector<Word> features;  // by record, only if they do not fit in the links
  std::int32_t tree_count;
  std::int32_t target_count;
  int depth;
  Combine combine;
  // Either runs, or the leaves' lists of weights.
  std::vector<Run> runs;
  std::vector<Forest::Weight> weights;
  std::vector<std::int32_t> leaf_starts;
};

struct ForestKernels {
  template <class T>
  using Evaluate = void (*)(const PackedForest<T>& forest, Rows<const T> features, Rows<T> targets,
                            std::int64_t rows);

  Evaluate<float> evaluate_floats;
  Evaluate<double> evaluate_doubles;
};

KAON_DISPATCH(ForestKernels, forest_kernels)

}  // namespace kaon::kernels
