#pragma once

#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

// Transposes a square of vectors. Each round of interleaving rotates the bits of (vector, lane) by one.
HWY_INLINE void transpose([[maybe_unused]] Vector (&square)[kLanes]) {
#if HWY_TARGET != HWY_SCALAR
  KAON_UNROLL
  for (std::int64_t round = 1; round < kLanes; round *= 2) {
    Vector mixed[kLanes];
    KAON_UNROLL
    for (std::int64_t i = 0; i < kLanes / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(kFloats, square[i], square[i + kLanes / 2]);
      mixed[2 * i + 1] = hn::InterleaveWholeUpper(kFloats, square[i], square[i + kLanes / 2]);
    }
    KAON_UNROLL
    for (std::int64_t i = 0; i < kLanes; ++i) square[i] = mixed[i];
  }
#endif
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
