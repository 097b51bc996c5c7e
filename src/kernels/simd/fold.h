// Combines the elements of rows in an order that does not depend on the width of a vector.
#pragma once

#include <algorithm>
#include <limits>

#include "base/scalar_op.h"
#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

inline constexpr std::int64_t kVirtualLanes = 16;

template <Combine kCombine>
inline constexpr float kIdentity = kCombine == Combine::Sum       ? 0.0F
                                   : kCombine == Combine::Product ? 1.0F
                                   : kCombine == Combine::Min     ? std::numeric_limits<float>::infinity()
                                                                  : -std::numeric_limits<float>::infinity();

template <Combine kCombine>
HWY_INLINE Vector combine(Vector a, Vector b) {
  if constexpr (kCombine == Combine::Sum) return hn::Add(a, b);
  if constexpr (kCombine == Combine::Product) return hn::Mul(a, b);
  return kCombine == Combine::Min ? minimum(a, b) : maximum(a, b);
}

// Runs `take(so_far, column, lanes)` along a row in 16 virtual lanes, and halves them down to a vector.
template <Combine kCombine, class Take>
HWY_INLINE Vector fold_to_vector(std::int64_t columns, const Take& take) {
  constexpr std::int64_t kParts = kVirtualLanes / kLanes;
  Vector parts[kParts];
  KAON_UNROLL
  for (std::int64_t i = 0; i < kParts; ++i) parts[i] = splat(kIdentity<kCombine>);
  std::int64_t column = 0;
  for (; column + kVirtualLanes <= columns; column += kVirtualLanes) {
    KAON_UNROLL
    for (std::int64_t i = 0; i < kParts; ++i) parts[i] = take(parts[i], column + i * kLanes, kLanes);
  }
  KAON_UNROLL
  for (std::int64_t i = 0; i < kParts; ++i, column += kLanes) {
    if (column >= columns) break;
    const std::int64_t lanes = std::min(kLanes, columns - column);
    parts[i] = hn::IfThenElse(hn::FirstN(kFloats, lanes), take(parts[i], column, lanes), parts[i]);
  }
  KAON_UNROLL
  for (std::int64_t half = kParts / 2; half > 0; half /= 2) {
    KAON_UNROLL
    for (std::int64_t i = 0; i < half; ++i) parts[i] = combine<kCombine>(parts[i], parts[i + half]);
  }
  return parts[0];
}

// Lane r of the result combines row r, for up to kLanes rows. `take(so_far, row, column, lanes)` combines the
// row's next `lanes` terms with `so_far`. Then virtual lane i meets i + 8, i + 4, i + 2 and i + 1.
template <Combine kCombine, class Take>
HWY_INLINE Vector fold_rows(std::int64_t rows, std::int64_t columns, const Take& take) {
  Vector folded[kLanes];
  for (std::int64_t row = 0; row < rows; ++row) {
    folded[row] =
        fold_to_vector<kCombine>(columns, [&](Vector so_far, std::int64_t column, std::int64_t lanes)
                                              KAON_LAMBDA { return take(so_far, row, column, lanes); });
  }
#if HWY_TARGET != HWY_SCALAR
  // Each round halves the lanes of every row, and packs two vectors of rows into one.
  KAON_UNROLL
  for (std::int64_t half = kLanes / 2; half > 0; half /= 2) {
    for (std::int64_t i = 0; i < std::min(half, rows); ++i) {
      const Vector a = folded[i], b = folded[i + half < rows ? i + half : i];
      folded[i] =
          combine<kCombine>(hn::InterleaveWholeLower(kFloats, a, b), hn::InterleaveWholeUpper(kFloats, a, b));
    }
  }
#endif
  return folded[0];
}

// Stores `term(column, lanes)` along a row.
template <class Term>
HWY_INLINE void write_row(float* result, std::int64_t columns, const Term& term) {
  std::int64_t column = 0;
  for (; column + kLanes <= columns; column += kLanes) store(term(column, kLanes), result + column);
  if (column < columns) store(term(column, columns - column), result + column, columns - column);
}

// The first `count` lanes, to elements `stride` apart.
HWY_INLINE void store_strided(Vector values, float* target, std::int64_t stride, std::int64_t count) {
  if (stride == 1) {
    store(values, target, count);
    return;
  }
  float lanes[kLanes];
  store(values, lanes);
  for (std::int64_t i = 0; i < count; ++i) target[i * stride] = lanes[i];
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
