#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/math/functions.h"
#include "kernels/math/series.h"
#include "kernels/math/wide.h"

namespace kaon::kernels::math {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// Past this, 1 is lost in the rounding of x^2.
constexpr double kLarge = 0x1p28;

// log m = 2 atanh s, with s = (m - 1) / (m + 1). Good to 64 bits, since pow multiplies it by up to 745.
Wide wide_log(double x) {
  static constexpr Series<11> kHigherTerms([](int k) { return 1.0 / (2 * k + 5); });
  constexpr Wide kThird{0x1.5555555555555p-2, 0x1.5555555555555p-56};
  if (x == 0) return {-kInfinity};
  if (x < 0) return {kNaN};
  if (!std::isfinite(x)) return {x};

  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --exponent;
  }
  const Wide s = (mantissa - 1) / exact_sum(mantissa, 1);
  const Wide z = s * s;
  const Wide ratio = Wide{1} + z * (kThird + Wide{z.high * kHigherTerms(z.high)});
  return Wide{static_cast<double>(exponent)} * kLn2 + Wide{2 * s.high, 2 * s.low} * ratio;
}

constexpr double kMostSquared = 64;

// By squaring, which gives a representable power exactly: 3^2 must be 9, since it may be cast to an integer.
double whole_power(double base, int exponent) {
  int scale = 0;
  Wide square{std::frexp(base, &scale)};
  Wide product{1};
  for (int remaining = std::abs(exponent); remaining != 0; remaining /= 2) {
    if (remaining % 2 != 0) product = product * square;
    square = square * square;
  }
  return std::ldexp(exponent < 0 ? (1 / product).high : product.high, scale * exponent);
}

}  // namespace

double log(double x) { return wide_log(x).high; }

double log1p(double x) {
  if (std::abs(x) < 0x1p-54) return x;
  const Wide sum = exact_sum(1, x);
  const Wide logarithm = wide_log(sum.high);
  return std::isfinite(logarithm.high) ? logarithm.high + (logarithm.low + sum.low / sum.high)
                                       : logarithm.high;
}

double asinh(double x) {
  const double size = std::abs(x);
  if (size > kLarge) return std::copysign(log(size) + kLn2.high, x);
  return std::copysign(log1p(size + x * x / (1 + std::sqrt(1 + x * x))), x);
}

double acosh(double x) {
  if (x < 1) return kNaN;
  if (x > kLarge) return log(x) + kLn2.high;
  return log1p((x - 1) + std::sqrt((x - 1) * (x + 1)));
}

double atanh(double x) {
  const double size = std::abs(x);
  return size > 1 ? kNaN : std::copysign(log1p(2 * size / (1 - size)) / 2, x);
}

double softplus(double x) { return (x < 0 ? 0 : x) + log1p(exp(-std::abs(x))); }

double pow(double base, double exponent) {
  if (base == 1 || exponent == 0) return 1;
  const bool whole = std::floor(exponent) == exponent;
  if (base < 0 && std::isfinite(base) && !whole) return kNaN;
  const bool odd = whole && std::floor(exponent / 2) != exponent / 2;
  const double sign = odd && std::signbit(base) ? -1 : 1;
  if (base == -1) return sign;
  if (whole && std::abs(exponent) <= kMostSquared && base != 0 && std::isfinite(base)) {
    return whole_power(base, static_cast<int>(exponent));
  }

  const Wide logarithm = wide_log(std::abs(base));
  const double estimate = logarithm.high * exponent;
  return sign * scaled_exp(std::isfinite(estimate) ? logarithm * Wide{exponent} : Wide{estimate}, 0);
}

}  // namespace kaon::kernels::math
