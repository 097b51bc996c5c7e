#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>

#include "kernels/math/functions.h"
#include "kernels/math/series.h"
#include "kernels/math/wide.h"

namespace kaon::kernels::math {
namespace {

// The binary digits of 2 / pi. The first word lies before the point.
constexpr auto kTwoOverPi = std::to_array<std::uint64_t>(
    {0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
     0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
     0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
     0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab});

// The 64 digits that start `position` bits into the table.
std::uint64_t digits_at(int position) {
  const auto word = static_cast<std::size_t>(position / 64);
  const __uint128_t pair = (__uint128_t{kTwoOverPi[word]} << 64) | kTwoOverPi[word + 1];
  return static_cast<std::uint64_t>(pair >> (64 - position % 64));
}

// quadrant * pi/2 + rest, with |rest| <= pi/4.
struct Angle {
  unsigned quadrant;
  Wide rest;
};

// Payne and Hanek's reduction of |x|: earlier digits of 2 / pi add only whole turns, and later ones too
// little.
Angle reduce(double x) {
  if (!std::isfinite(x)) return {0, {std::numeric_limits<double>::quiet_NaN()}};
  if (std::abs(x) <= kHalfPi.high / 2) return {0, {std::abs(x)}};
  int exponent = 0;
  const __uint128_t mantissa = static_cast<std::uint64_t>(std::frexp(std::abs(x), &exponent) * 0x1p53);
  const int first = 64 + (exponent - 53) - 2;
  // Fixed point: 2 bits of quadrant, 126 of fraction.
  const __uint128_t quadrants = ((mantissa * digits_at(first)) << 64) + mantissa * digits_at(first + 64) +
                                ((mantissa * digits_at(first + 128)) >> 64);
  const __uint128_t nearest = (quadrants + (__uint128_t{1} << 125)) >> 126;
  const auto fraction = static_cast<__int128_t>(quadrants - (nearest << 126));
  const auto high = static_cast<double>(fraction);
  const auto low = static_cast<double>(fraction - static_cast<__int128_t>(high));
  return {static_cast<unsigned>(nearest), Wide{high * 0x1p-126, low * 0x1p-126} * kHalfPi};
}

double sine(unsigned quadrant, Wide rest) {
  static constexpr Series<8> kSine([](int k) { return 1 / factorial(2 * k + 3); });
  static constexpr Series<9> kCosine([](int k) { return 1 / factorial(2 * k + 2); });
  const auto [high, low] = rest;
  const double z = -high * high;
  const double value =
      quadrant % 2 == 0 ? high + (high * z * kSine(z) + low) : 1 + (z * kCosine(z) - high * low);
  return quadrant % 4 < 2 ? value : -value;
}

// For |x| <= tan(pi/8).
double small_atan(double x) {
  static constexpr Series<21> kCurve([](int k) { return 1.0 / (2 * k + 3); });
  const double z = -x * x;
  return x + x * z * kCurve(z);
}

}  // namespace

double sin(double x) {
  const auto [quadrant, rest] = reduce(x);
  return std::copysign(1.0, x) * sine(quadrant, rest);
}

double cos(double x) {
  const auto [quadrant, rest] = reduce(x);
  return sine(quadrant + 1, rest);
}

double tan(double x) {
  const auto [quadrant, rest] = reduce(x);
  return std::copysign(1.0, x) * sine(quadrant, rest) / sine(quadrant + 1, rest);
}

double atan(double x) {
  const double size = std::abs(x);
  if (size < std::numbers::sqrt2 - 1) return std::copysign(small_atan(size), x);
  if (size > std::numbers::sqrt2 + 1)
    return std::copysign(kHalfPi.high + (kHalfPi.low - small_atan(1 / size)), x);
  return std::copysign(kHalfPi.high / 2 + (kHalfPi.low / 2 + small_atan((size - 1) / (size + 1))), x);
}

double asin(double x) { return atan(x / std::sqrt(std::fma(-x, x, 1))); }

double acos(double x) { return 2 * atan(std::sqrt((1 - x) / (1 + x))); }

}  // namespace kaon::kernels::math
