// Powers in float32. They are worked out in float64, so one that a float can hold comes out exact.
#pragma once

#include <numbers>

#include "kernels/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace math_detail {

inline constexpr hn::ScalableTag<double> kDoubles;
using Doubles = hn::Vec<hn::ScalableTag<double>>;

HWY_INLINE Doubles wide(double value) { return hn::Set(kDoubles, value); }

HWY_INLINE Doubles wide_fma(Doubles a, Doubles b, Doubles c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  return wide(std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
#endif
}

// The sum of x^k / divisors[k].
template <class... Higher>
HWY_INLINE Doubles series([[maybe_unused]] Doubles x, double divisor, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return wide(1 / divisor);
  } else {
    return wide_fma(series(x, higher...), x, wide(1 / divisor));
  }
}

// (2^exponent * mantissa)^y, to about 33 bits.
HWY_INLINE Doubles wide_power(Doubles exponent, Doubles mantissa, Doubles y) {
  // log m = 2 atanh s.
  const Doubles s = hn::Div(hn::Sub(mantissa, wide(1)), hn::Add(mantissa, wide(1)));
  const Doubles half_log = hn::Mul(s, series(hn::Mul(s, s), 1, 3, 5, 7, 9, 11, 13));
  const Doubles unbounded = hn::Mul(y, wide_fma(half_log, wide(2 * std::numbers::log2e), exponent));
  const Doubles log2 =
      hn::IfThenElse(hn::Gt(hn::Abs(unbounded), wide(200)), hn::CopySign(wide(200), unbounded), unbounded);

  const Doubles rounder = wide(0x1.8p52 + 1023);
  const Doubles rounded = hn::Add(log2, rounder);
  const Doubles r = hn::Mul(hn::Sub(log2, hn::Sub(rounded, rounder)), wide(std::numbers::ln2));
  const auto scale = hn::ShiftLeft<52>(hn::BitCast(hn::ScalableTag<std::uint64_t>(), rounded));
  return hn::Mul(series(r, 1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880), hn::BitCast(kDoubles, scale));
}

HWY_INLINE Vector power(Vector exponent, Vector mantissa, Vector y) {
#if HWY_TARGET == HWY_SCALAR
  const Doubles result =
      wide_power(wide(hn::GetLane(exponent)), wide(hn::GetLane(mantissa)), wide(hn::GetLane(y)));
  return splat(static_cast<float>(hn::GetLane(result)));
#else
  const Doubles lower = wide_power(hn::PromoteLowerTo(kDoubles, exponent),
                                   hn::PromoteLowerTo(kDoubles, mantissa), hn::PromoteLowerTo(kDoubles, y));
  const Doubles upper = wide_power(hn::PromoteUpperTo(kDoubles, exponent),
                                   hn::PromoteUpperTo(kDoubles, mantissa), hn::PromoteUpperTo(kDoubles, y));
  const hn::Half<Floats> half;
  return hn::Combine(kFloats, hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
#endif
}

}  // namespace math_detail

// Out of line: it is long, and a call costs little beside it.
HWY_NOINLINE inline Vector pow(Vector x, Vector y) {
  const Vector size = hn::Abs(x);
  auto [exponent, mantissa] = math_detail::split_log(size);
  exponent = hn::IfThenElse(hn::IsFinite(size), exponent, size);
  exponent = hn::IfThenElse(hn::Eq(size, splat(0)), splat(-kInfinity), exponent);
  const auto trivial = hn::Or(hn::Eq(size, splat(1)), hn::Eq(y, splat(0)));
  const Vector result = hn::IfThenElse(trivial, splat(1), math_detail::power(exponent, mantissa, y));

  const Vector half_y = hn::Mul(y, splat(0.5F));
  const auto whole = hn::Eq(hn::Floor(y), y);
  const auto odd = hn::AndNot(hn::Eq(hn::Floor(half_y), half_y), whole);
  const auto complex = hn::AndNot(whole, hn::And(hn::Lt(x, splat(0)), hn::IsFinite(x)));
  return hn::IfThenElse(complex, splat(kNaN), hn::IfThenElse(odd, hn::CopySign(result, x), result));
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
