#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "kernels/math/functions.h"
#include "kernels/math/series.h"
#include "kernels/math/wide.h"

namespace kaon::kernels::math {
namespace {

constexpr double kSeriesLimit = 0.5;

double small_erf(double x) {
  static constexpr Series<13> kRatio(
      [](int k) { return 2 * std::numbers::inv_sqrtpi / (factorial(k) * (2 * k + 1)); });
  return x * kRatio(-x * x);
}

// factor * erfc(x), for x >= kSeriesLimit. The square is passed apart since its error is magnified.
//
// erfc x = x / pi * e^-x^2 * the integral of e^-t^2 / (t^2 + x^2). The trapezoid rule with step 1/2 gets that
// to 7e-18, once the pole at t = ix is allowed for.
double erfc_times(double factor, double x, Wide square) {
  static const auto kGaussian = [] {
    std::array<double, 13> values{};
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = exp(-static_cast<double>(k * k) / 4);
    return values;
  }();
  double sum = 0;
  for (std::size_t k = kGaussian.size() - 1; k > 0; --k) {
    sum += kGaussian[k] / (static_cast<double>(k * k) / 4 + square.high);
  }
  const double integral = sum + 0.5 / square.high;
  const double pole = x < 2 * std::numbers::pi ? 2 / expm1(4 * std::numbers::pi * x) : 0;
  // The Gaussian is raised out of the subnormal range, where it would lose digits that the factor brings
  // back.
  const double gaussian = scaled_exp({-square.high, -square.low}, 64);
  return factor * x * std::numbers::inv_pi * integral * gaussian * 0x1p-64 - factor * pole;
}

}  // namespace

double erf(double x) {
  const double size = std::abs(x);
  if (size < kSeriesLimit) return small_erf(x);
  return std::copysign(size > 6 ? 1 : 1 - erfc_times(1, size, exact_product(x, x)), x);
}

double gelu(double x) {
  if (std::abs(x) > 40) return x < 0 ? x * 0 : x;
  const double scaled = x * (std::numbers::sqrt2 / 2);
  if (std::abs(scaled) < kSeriesLimit) return x / 2 * (1 + small_erf(scaled));
  const double tail = erfc_times(std::abs(x) / 2, std::abs(scaled), exact_product(x, x / 2));
  return x < 0 ? -tail : x - tail;
}

}  // namespace kaon::kernels::math
