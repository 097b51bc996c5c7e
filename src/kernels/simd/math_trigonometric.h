// Sine, cosine, tangent and its inverse in float32.
#pragma once

#include <array>
#include <numbers>

#include "kernels/math/functions.h"
#include "kernels/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace math_detail {

// Up to here, three floats hold enough of pi/2.
inline constexpr float kLargestOrdinaryAngle = 65536;

// |x| = quadrant * pi/2 + r. Only the quadrant's two lowest bits mean anything.
struct Angle {
  hn::Vec<Ints> quadrant;
  Vector sin_r, cos_r;
};

HWY_INLINE Angle split_angle(Vector x) {
  const Vector rounder = splat(0x1.8p23F);
  const Vector rounded = fma(hn::Abs(x), splat(2 * std::numbers::inv_pi_v<float>), rounder);
  const Vector n = hn::Sub(rounded, rounder);
  Vector r = fma(n, splat(-0x1.921fb6p+0F), hn::Abs(x));
  r = fma(n, splat(0x1.777a5cp-25F), r);
  r = fma(n, splat(0x1.ee59dap-50F), r);
  const Vector z = hn::Mul(r, r);
  return {hn::BitCast(kInts, rounded),
          fma(hn::Mul(polynomial(z, -0.16666654F, 0.008332098F, -0.00019506023F), z), r, r),
          polynomial(z, 1.0F, -0.5F, 0.041666646F, -0.0013887291F, 2.4428644e-05F)};
}

// sin(|x| + quarter_turns * pi/2).
HWY_INLINE Vector sine(const Angle& angle, int quarter_turns) {
  const auto quadrant = hn::Add(angle.quadrant, hn::Set(kInts, quarter_turns));
  const auto odd = hn::RebindMask(kFloats, hn::TestBit(quadrant, hn::Set(kInts, 1)));
  const Vector sign = hn::And(hn::BitCast(kFloats, hn::ShiftLeft<30>(quadrant)), hn::SignBit(kFloats));
  return hn::Xor(hn::IfThenElse(odd, angle.cos_r, angle.sin_r), sign);
}

HWY_INLINE Vector times_sign(Vector value, Vector x) {
  return hn::Xor(value, hn::And(x, hn::SignBit(kFloats)));
}

// Decided lane by lane, so that no result depends on its neighbours.
HWY_INLINE Vector mend_large_angles(Vector ordinary, Vector x, double (*function)(double)) {
  const auto large = hn::Gt(hn::Abs(x), splat(kLargestOrdinaryAngle));
  if (HWY_LIKELY(hn::AllFalse(kFloats, large))) return ordinary;
  std::array<float, kLanes> lanes{};
  store(x, lanes.data());
  for (float& lane : lanes) lane = static_cast<float>(function(lane));
  return hn::IfThenElse(large, load(lanes.data()), ordinary);
}

}  // namespace math_detail

HWY_INLINE Vector sin(Vector x) {
  using namespace math_detail;
  return mend_large_angles(times_sign(sine(split_angle(x), 0), x), x, math::sin);
}

HWY_INLINE Vector cos(Vector x) {
  using namespace math_detail;
  return mend_large_angles(sine(split_angle(x), 1), x, math::cos);
}

HWY_INLINE Vector tan(Vector x) {
  using namespace math_detail;
  const Angle angle = split_angle(x);
  return mend_large_angles(times_sign(hn::Div(sine(angle, 0), sine(angle, 1)), x), x, math::tan);
}

// Past 1, atan x = pi/2 - atan(1/x).
HWY_INLINE Vector atan(Vector x) {
  const auto steep = hn::Gt(hn::Abs(x), splat(1));
  const Vector t = hn::IfThenElse(steep, hn::Div(splat(1), at_least(hn::Abs(x), splat(1))), hn::Abs(x));
  const Vector z = hn::Mul(t, t);
  const Vector angle = fma(hn::Mul(polynomial(z, -0.33333167F, 0.19994147F, -0.14214285F, 0.10679223F,
                                              -0.07581154F, 0.04356009F, -0.016585084F, 0.002975537F),
                                   z),
                           t, t);
  const Vector complement = hn::Add(hn::Sub(splat(-0x1.777a5cp-25F), angle), splat(0x1.921fb6p+0F));
  return math_detail::times_sign(hn::IfThenElse(steep, complement, angle), x);
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
