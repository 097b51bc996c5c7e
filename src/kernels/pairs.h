// Products in bfloat16. Two elements that are adjacent in depth share the place of one float, the first in
// its low half, so such a product is laid out and tiled as a float32 one of half the depth.
#pragma once

#include <cstdint>

#include "kernels/dispatch.h"
#include "kernels/matmul.h"

namespace kaon::kernels {

constexpr std::int64_t pair_count(std::int64_t depth) { return (depth + 1) / 2; }

inline constexpr std::int64_t kPairRows = 192;

struct PairKernels {
  // Whether products take pairs: with the CPU's own instruction, or one by one in the scalar fallback.
  bool available;
  // Rounds each row into pair_count(depth) pairs. `pairs` needs room for the source, to turn it.
  void (*from_rows)(Matrix<const float> source, std::int64_t rows, std::int64_t depth, float* pairs);
  // Rounds rows 2i and 2i + 1 into row i, in place, by whole vectors.
  void (*from_columns)(Rows<float> matrix, std::int64_t depth, std::int64_t columns);
  // A product whose `a` and `depth` are still those of float32. `scratch` has room for kPairRows rows of `a`.
  void (*multiply)(const Product& product, float* scratch);
};

KAON_DISPATCH(PairKernels, pair_kernels)

}  // namespace kaon::kernels
