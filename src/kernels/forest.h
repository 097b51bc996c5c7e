// Tree ensembles on float32 or float64 features. A row goes down several trees in step, without a branch.
//
// The steps are scalar. One needs three gathers in SIMD lanes, which took twice as long on Ice Lake.
#pragma once

#include <cstdint>
#include <vector>

#include "base/forest.h"
#include "kernels/matrix.h"

namespace kaon::kernels {

// A forest laid out for walking. The two branches of a split lie side by side, so a step adds the outcome of
// a comparison to a position. A leaf compares with NaN, and so leads to itself.
template <class T>
struct PackedForest {
  // Enough to hide a step's three dependent loads, and few enough for the registers.
  static constexpr int kGroupTrees = 8;
  static constexpr std::int32_t kAnyTarget = -1;

  // What splits compare. They count from 1, since column 0 is the leaves' NaN.
  struct Column {
    T sign;
    std::int32_t feature;
  };

  struct Record {
    T value;  // a split's threshold; a leaf's weight, or else the bits of its position
    std::uint32_t column;
    std::uint32_t next;
  };

  // Leaves that add nothing fill a group up.
  struct Group {
    std::uint32_t roots;  // the position of the first
    std::int32_t depth;
    std::int32_t target;  // that each leaf adds one weight to; with kAnyTarget, leaves have lists of weights
  };

  explicit PackedForest(const Forest& forest);

  std::vector<Column> columns;
  std::vector<Record> records;
  std::vector<Group> groups;
  std::vector<Forest::Weight> weights;
  std::vector<std::int32_t> leaf_starts;
  std::int32_t target_count;
  Combine combine;
};

// In elements.
template <class T>
std::int64_t scratch_size(const PackedForest<T>& forest, std::int64_t rows);

template <class T>
void evaluate(const PackedForest<T>& forest, Rows<const T> features, Rows<T> targets, std::int64_t rows,
              T* scratch);

}  // namespace kaon::kernels
