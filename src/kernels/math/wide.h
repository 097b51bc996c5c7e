// About 100 bits of precision, for the steps whose error a later step magnifies.
#pragma once

#include <cmath>

namespace kaon::kernels::math {

// The unevaluated sum high + low, where `high` is that sum rounded. Arithmetic needs finite values.
struct Wide {
  double high;
  double low = 0;
};

inline constexpr Wide kLn2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
inline constexpr Wide kHalfPi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};

inline Wide exact_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

inline Wide exact_product(double a, double b) { return {a * b, std::fma(a, b, -(a * b))}; }

inline Wide operator+(Wide a, Wide b) {
  const Wide sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

inline Wide operator*(Wide a, Wide b) {
  const Wide product = exact_product(a.high, b.high);
  return exact_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

inline Wide operator/(double a, Wide b) {
  const double quotient = a / b.high;
  return exact_sum(quotient, (std::fma(-quotient, b.high, a) - quotient * b.low) / b.high);
}

// 2^scale e^x, where e^x alone may be out of range. `x.low` is ignored if the result surely is.
double scaled_exp(Wide x, int scale);

}  // namespace kaon::kernels::math
