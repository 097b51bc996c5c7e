// Decision trees with one kind of test, to which every comparison of a model is reduced.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/scalar_op.h"

namespace kaon {

// A row goes down each tree to a leaf. Each target combines the weights that those leaves give it, in the
// order of the trees, starting from the combination's identity.
struct Forest {
  // The position of a split, or the complement (~) of the position of a leaf.
  using Link = std::int32_t;

  // Takes the first branch if the feature, negated or not, is at most the threshold; so a NaN takes the
  // second. Splits may share a branch, and form no cycle.
  struct Split {
    double threshold;  // exact in the features' type
    std::int32_t feature;
    bool negated;
    std::array<Link, 2> branches;
  };

  struct Weight {
    double value;
    std::int32_t target;
  };

  std::vector<Link> roots;
  std::vector<Split> splits;              // each comes after its branches
  std::vector<Weight> weights;            // leaf by leaf
  std::vector<std::int32_t> leaf_starts;  // in `weights`, and then their count
  std::int32_t feature_count = 0;         // one past the last that is read
  std::int32_t target_count = 0;
  Combine combine = Combine::Sum;  // or Min, or Max
};

}  // namespace kaon
