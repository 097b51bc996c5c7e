// Exponentials, logarithms and the activations built on them, in float32. Every step is correctly rounded, so
// all instruction sets agree. docs/maths.md gives the errors; tools/fit_polynomials.py gives the
// coefficients.
#pragma once

#include <limits>
#include <numbers>

#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

// Horner's rule, with the lowest power's coefficient first.
template <class... Higher>
HWY_INLINE Vector polynomial([[maybe_unused]] Vector x, float lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat(lowest);
  } else {
    return fma(polynomial(x, higher...), x, splat(lowest));
  }
}

namespace math_detail {

inline constexpr float kLn2High = 0x1.62e43p-1F;
inline constexpr float kLn2Low = -0x1.05c61p-29F;

// Adding this rounds a float to an integer n, and leaves the exponent field of 2^n in the sum's lowest bits.
inline constexpr float kRounder = 0x1.8p23F + 127;

// 2^n, from n + kRounder, for -126 <= n <= 127.
HWY_INLINE Vector power_of_two(Vector rounded) {
  return hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kInts, rounded)));
}

// x = n ln 2 + r, and e^r = 1 + r + r^2 curve.
struct ExpParts {
  Vector rounded, n, r, curve;
};

HWY_INLINE ExpParts split_exp(Vector x) {
  const Vector rounded = fma(x, splat(std::numbers::log2e_v<float>), splat(kRounder));
  const Vector n = hn::Sub(rounded, splat(kRounder));
  const Vector r = fma(n, splat(-kLn2Low), fma(n, splat(-kLn2High), x));
  return {rounded, n, r, polynomial(r, 0.49999997F, 0.16666546F, 0.041667435F, 0.008366259F, 0.0013870646F)};
}

// e^x for x <= 89.
HWY_INLINE Vector exp_bounded_above(Vector x) {
  // Masked attention scores come here in bulk, and some CPUs are slow to underflow.
  const auto vanishes = hn::Lt(x, splat(-104));
  const auto [rounded, n, r, curve] = split_exp(hn::IfThenZeroElse(vanishes, x));
  const Vector fraction = fma(fma(curve, r, splat(1)), r, splat(1));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return hn::IfThenZeroElse(vanishes, hn::MulByFloorPow2(fraction, n));
#else
  // 2^n may be no normal float, but its two halves are. The first product is exact.
  const Vector first = fma(n, splat(0.5F), splat(kRounder));
  const Vector second = hn::Sub(rounded, hn::Sub(first, splat(kRounder)));
  return hn::IfThenZeroElse(vanishes, hn::Mul(hn::Mul(fraction, power_of_two(first)), power_of_two(second)));
#endif
}

// e^x - 1 for |x| <= 87. Zero comes out positive.
HWY_INLINE Vector expm1_bounded(Vector x) {
  const auto [rounded, n, r, curve] = split_exp(x);
  const Vector scale = power_of_two(rounded);
  return fma(fma(hn::Mul(curve, r), r, r), scale, hn::Sub(scale, splat(1)));
}

// x = 2^exponent * mantissa, with sqrt(1/2) <= mantissa < sqrt(2).
struct LogParts {
  Vector exponent, mantissa;
};

// For a positive, finite x.
HWY_INLINE LogParts split_log(Vector x) {
  const auto subnormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
  const auto bits = hn::BitCast(kInts, hn::IfThenElse(subnormal, hn::Mul(x, splat(0x1p23F)), x));
  const auto lowest = hn::BitCast(kInts, splat(std::numbers::sqrt2_v<float> / 2));
  const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, lowest));
  return {hn::Sub(hn::ConvertTo(kFloats, exponent), hn::IfThenElseZero(subnormal, splat(23))),
          hn::BitCast(kFloats, hn::Sub(bits, hn::ShiftLeft<23>(exponent)))};
}

}  // namespace math_detail

// e^x for x <= 0 or NaN, as softmax needs it: the same bits as exp, without the test for overflow.
HWY_INLINE Vector exp_nonpositive(Vector x) { return math_detail::exp_bounded_above(x); }

HWY_INLINE Vector exp(Vector x) { return math_detail::exp_bounded_above(at_most(x, splat(89))); }

HWY_INLINE Vector expm1(Vector x) {
  const Vector moderate = math_detail::expm1_bounded(at_least(x, splat(-20)));
  return hn::IfThenElse(hn::Gt(x, splat(80)), exp(x), hn::CopySign(moderate, x));
}

HWY_INLINE Vector log(Vector x) {
  const auto [exponent, mantissa] = math_detail::split_log(x);
  const Vector f = hn::Sub(mantissa, splat(1));
  const Vector curve = polynomial(f, -0.4999999F, 0.33333948F, -0.25001782F, 0.19962133F, -0.16570061F,
                                  0.14917165F, -0.14310102F, 0.08739714F);
  const Vector ordinary = fma(exponent, splat(math_detail::kLn2High), fma(hn::Mul(curve, f), f, f));
  const Vector not_positive = hn::IfThenElse(hn::Eq(x, splat(0)), splat(-kInfinity), splat(kNaN));
  const Vector positive = hn::IfThenElse(hn::Eq(x, splat(kInfinity)), x, ordinary);
  return hn::IfThenElse(hn::Gt(x, splat(0)), positive, not_positive);
}

HWY_INLINE Vector log1p(Vector x) {
  const Vector sum = hn::Add(x, splat(1));
  // What the sum rounded away, to first order.
  const Vector correction = hn::Div(hn::Sub(x, hn::Sub(sum, splat(1))), sum);
  const auto matters = hn::And(hn::Gt(sum, splat(0)), hn::Lt(sum, splat(0x1p24F)));
  return hn::CopySign(hn::Add(log(sum), hn::IfThenElseZero(matters, correction)), x);
}

HWY_INLINE Vector tanh(Vector x) {
  const Vector size = at_most(hn::Abs(x), splat(10));
  const Vector growth = math_detail::expm1_bounded(hn::Add(size, size));
  return hn::CopySignToAbs(hn::Div(growth, hn::Add(growth, splat(2))), x);
}

HWY_INLINE Vector sigmoid(Vector x) {
  const Vector decay = exp_nonpositive(hn::Or(x, hn::SignBit(kFloats)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, splat(0)), decay, splat(1)), hn::Add(decay, splat(1)));
}

HWY_INLINE Vector softplus(Vector x) {
  return hn::Add(at_least(x, splat(0)), log1p(exp_nonpositive(hn::Or(x, hn::SignBit(kFloats)))));
}

HWY_INLINE Vector elu(Vector x) {
  return hn::IfThenElse(hn::Lt(x, splat(0)), math_detail::expm1_bounded(at_least(x, splat(-20))), x);
}

// -expm1(log erfc): the logarithm is nearly a parabola, so one polynomial serves the whole range.
HWY_INLINE Vector erf(Vector x) {
  const Vector size = at_most(hn::Abs(x), splat(4));
  const Vector curve = polynomial(size, 0.12837921F, 0.63661623F, 0.10281739F, -0.01933354F, 0.00022703406F,
                                  0.0012328624F, -0.0003730303F, 3.9433817e-05F);
  return hn::CopySign(math_detail::expm1_bounded(hn::Neg(fma(curve, size, size))), x);
}

// max(x, 0) - |x| Q(|x|), where Q, the normal distribution's upper tail, is 2 to a polynomial.
HWY_INLINE Vector gelu(Vector x) {
  using math_detail::kRounder;
  // Past 6 the second term is under 1e-9 |x|, and a size of zero drops it.
  const Vector size = hn::IfThenZeroElse(hn::Gt(hn::Abs(x), splat(6)), hn::Abs(x));
  const Vector log2_tail = polynomial(size, -1.0F, -1.1511089F, -0.45916414F, -0.052667096F, 0.0073637213F,
                                      -0.00040733736F, -5.7594898e-05F, 8.84733e-06F);
  const Vector rounded = hn::Add(log2_tail, splat(kRounder));
  const Vector r = hn::Sub(log2_tail, hn::Sub(rounded, splat(kRounder)));
  const Vector minus_fraction =
      polynomial(r, -1.0F, -0.693147F, -0.24022247F, -0.055507112F, -0.009671294F, -0.0013269407F);
  // A product, so that -inf gives NaN as it does in the defining formula.
  const Vector ramp = hn::IfThenElse(hn::Lt(x, splat(0)), hn::Mul(x, splat(0)), x);
  return fma(hn::Mul(minus_fraction, math_detail::power_of_two(rounded)), size, ramp);
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
