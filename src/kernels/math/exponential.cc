#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/math/functions.h"
#include "kernels/math/series.h"
#include "kernels/math/wide.h"

namespace kaon::kernels::math {
namespace {

// Past this, e^-x is lost in the rounding of 1.
constexpr double kSaturated = 40;

// e^x = 2^exponent (1 + excess).
struct ExpParts {
  int exponent;
  double excess;
};

ExpParts split_exp(Wide x) {
  static constexpr Series<13> kCurve([](int k) { return 1 / factorial(k + 2); });
  const double n = std::round(x.high * std::numbers::log2e);
  const double r = std::fma(-n, kLn2.high, x.high) + (x.low - n * kLn2.low);
  return {static_cast<int>(n), r + r * r * kCurve(r)};
}

}  // namespace

double scaled_exp(Wide x, int scale) {
  if (std::isnan(x.high)) return x.high;
  if (std::abs(x.high) > 1000) return x.high < 0 ? 0 : std::numeric_limits<double>::infinity();
  const auto [exponent, excess] = split_exp(x);
  return std::ldexp(1 + excess, exponent + scale);
}

double exp(double x) { return scaled_exp({x}, 0); }

double expm1(double x) {
  if (x == 0 || std::isnan(x)) return x;
  if (std::abs(x) > kSaturated) return x < 0 ? -1 : exp(x);
  const auto [exponent, excess] = split_exp({x});
  const double scale = std::ldexp(1.0, exponent);
  return (scale - 1) + scale * excess;
}

double sinh(double x) {
  const double size = std::abs(x);
  if (size > kSaturated) return std::copysign(scaled_exp({size}, -1), x);
  const double growth = expm1(size);
  return std::copysign((growth + growth / (growth + 1)) / 2, x);
}

double cosh(double x) {
  const double half = scaled_exp({std::abs(x)}, -1);
  return half + 0.25 / half;
}

double tanh(double x) {
  if (std::abs(x) > kSaturated) return std::copysign(1.0, x);
  const double growth = expm1(2 * std::abs(x));
  return std::copysign(growth / (growth + 2), x);
}

double sigmoid(double x) {
  const double decay = exp(-std::abs(x));
  return (x < 0 ? decay : 1) / (1 + decay);
}

double elu(double x) { return x < 0 ? expm1(x) : x; }

}  // namespace kaon::kernels::math
