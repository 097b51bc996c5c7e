// Truncated power series, whose coefficients the compiler works out from their formula.
#pragma once

#include <array>
#include <cstddef>

namespace kaon::kernels::math {

constexpr double factorial(int n) {
  double product = 1;
  for (int factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}

// The sum of coefficient(k) x^k for k < kTerms.
template <std::size_t kTerms>
class Series {
 public:
  template <class Coefficient>
  constexpr explicit Series(Coefficient coefficient) {
    for (std::size_t k = 0; k < kTerms; ++k)
      highest_first_[kTerms - 1 - k] = coefficient(static_cast<int>(k));
  }

  constexpr double operator()(double x) const {
    double sum = 0;
    for (const double coefficient : highest_first_) sum = sum * x + coefficient;
    return sum;
  }

 private:
  std::array<double, kTerms> highest_first_{};
};

}  // namespace kaon::kernels::math
