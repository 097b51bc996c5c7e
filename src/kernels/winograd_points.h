// Toom-Cook's convolution at 0, at pairs of opposite points, and at infinity, in that order.
// With p points and t taps it gives p - t + 1 outputs from p inputs and p products.
#pragma once

#include <array>

namespace kaon::kernels {

inline constexpr int kMaxPoints = 10;

// The positive point of each pair. They are those of least rounding noise whose transforms are exact in
// float32.
constexpr std::array<double, 4> pair_points(int points) {
  if (points == 4) return {1};
  if (points == 6) return {0.625, 1.5};
  if (points == 8) return {0.5, 1, 2};
  return {0.375, 0.875, 1.25, 2.5};
}

// The coefficients, lowest first, of the product of (y - point^2) over the pairs but `skipped`.
constexpr std::array<float, 5> even_polynomial(int points, int skipped = -1) {
  std::array<float, 5> terms{1};
  for (int pair = 0; pair < points / 2 - 1; ++pair) {
    if (pair == skipped) continue;
    const double square = pair_points(points)[pair] * pair_points(points)[pair];
    for (int n = 4; n >= 0; --n)
      terms[n] = static_cast<float>((n > 0 ? terms[n - 1] : 0) - square * terms[n]);
  }
  return terms;
}

}  // namespace kaon::kernels
