// float32 matrix products. Each output is one chain of fused multiply-adds in ascending depth, whatever the
// instruction set and the number of rows.
#pragma once

#include <cstdint>

#include "kernels/dispatch.h"
#include "kernels/matrix.h"

namespace kaon::kernels {

// Rows of `start` and of an unpacked `b` are read up to the next multiple of this.
inline constexpr std::int64_t kColumnPadding = 16;

// result = start + a * b + addend, then max(., 0) if `rectify`.
struct Product {
  static constexpr std::int64_t kPacked = INT64_MIN;

  std::int64_t rows = 0;
  std::int64_t depth = 0;
  std::int64_t columns = 0;
  Matrix<const float> a{};
  Rows<const float> b{};       // with the stride kPacked if it comes from `pack`
  Rows<const float> start{};   // null for zeros; a bias has stride 0; may be the result
  Rows<const float> addend{};  // may be null
  Rows<float> result{};
  bool rectify = false;
  // Only for a packed b that is finite. Whether zeros of `a` are then skipped changes no bit.
  bool may_skip_zeros = false;
  // Instead: `a` and `b` hold pairs of bfloat16, which `depth` counts. See pairs.h.
  bool in_pairs = false;
};

constexpr std::int64_t packed_size(std::int64_t depth, std::int64_t columns) {
  return depth * round_up(columns, kColumnPadding);
}

struct MatMulKernels {
  // The layout belongs to the instruction set.
  void (*pack)(Matrix<const float> b, std::int64_t depth, std::int64_t columns, float* packed);
  bool (*is_finite)(const float* packed, std::int64_t depth, std::int64_t columns);
  void (*multiply)(const Product& product);
};

KAON_DISPATCH(MatMulKernels, matmul_kernels)

}  // namespace kaon::kernels
