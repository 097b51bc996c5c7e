// Combines the elements of a row in an order that does not depend on the width of a vector.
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

// Lane i meets lane i + 8, then i + 4, i + 2 and i + 1. The result is in every lane.
template <Combine kCombine>
HWY_INLINE Vector fold_lanes(Vector (&parts)[kVirtualLanes / kLanes]) {
  KAON_UNROLL for (std::int64_t half = kVirtualLanes / kLanes / 2; half > 0; half /= 2) {
    KAON_UNROLL for (std::int64_t i = 0; i < half; ++i) parts[i] =
        combine<kCombine>(parts[i], parts[i + half]);
  }
  Vector folded = parts[0];
#if HWY_TARGET != HWY_SCALAR
  KAON_UNROLL for (int half = kLanes / 2; half > 0; half /= 2) {
    const auto partner = hn::IndicesFromVec(kFloats, hn::Xor(hn::Iota(kInts, 0), hn::Set(kInts, half)));
    folded = combine<kCombine>(folded, hn::TableLookupLanes(folded, partner));
  }
#endif
  // Min and Max tell zeros apart by the order of their operands, which only lane 0 has kept.
  return kCombine == Combine::Min || kCombine == Combine::Max ? splat(hn::GetLane(folded)) : folded;
}

// Combines `term(column, lanes)` over a row. It is called with kLanes, or fewer at the end of the row.
template <Combine kCombine, class Term>
HWY_INLINE Vector fold_row(std::int64_t columns, const Term& term) {
  constexpr std::int64_t kParts = kVirtualLanes / kLanes;
  const Vector identity = splat(kIdentity<kCombine>);
  Vector parts[kParts];
  KAON_UNROLL for (std::int64_t i = 0; i < kParts; ++i) parts[i] = identity;
  std::int64_t column = 0;
  for (; column + kVirtualLanes <= columns; column += kVirtualLanes) {
    KAON_UNROLL for (std::int64_t i = 0; i < kParts; ++i) {
      parts[i] = combine<kCombine>(parts[i], term(column + i * kLanes, kLanes));
    }
  }
  KAON_UNROLL for (std::int64_t i = 0; i < kParts; ++i, column += kLanes) {
    if (column >= columns) break;
    const std::int64_t lanes = std::min(kLanes, columns - column);
    parts[i] = combine<kCombine>(parts[i],
                                 hn::IfThenElse(hn::FirstN(kFloats, lanes), term(column, lanes), identity));
  }
  return fold_lanes<kCombine>(parts);
}

// Stores `term(column, lanes)` along a row.
template <class Term>
HWY_INLINE void write_row(float* result, std::int64_t columns, const Term& term) {
  std::int64_t column = 0;
  for (; column + kLanes <= columns; column += kLanes) store(term(column, kLanes), result + column);
  if (column < columns) store(term(column, columns - column), result + column, columns - column);
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
