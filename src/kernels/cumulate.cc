#include "kernels/cumulate.h"

#include <algorithm>
#include <type_traits>

#include "kernels/math/functions.h"

namespace kaon::kernels {
namespace {

// Unsigned, so that integers wrap.
template <class T>
using Arithmetic = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

double log_add_exp(double a, double b) {
  // Equal infinities have no difference.
  const double gap = a == b ? 0 : std::min(a - b, b - a);
  return std::max(a, b) + math::log1p(math::exp(gap));
}

template <class T, class Step>
void scan(Rows<const T> x, Rows<T> result, std::int64_t rows, std::int64_t columns, Step step) {
  std::copy_n(x.data, columns, result.data);
  if (columns == 1) {
    T total = *x.data;
    for (std::int64_t i = 1; i < rows; ++i) *result.row(i) = total = static_cast<T>(step(total, *x.row(i)));
    return;
  }
  for (std::int64_t i = 1; i < rows; ++i) {
    std::transform(result.row(i - 1), result.row(i - 1) + columns, x.row(i), result.row(i),
                   [step](T total, T value) { return static_cast<T>(step(total, value)); });
  }
}

}  // namespace

void cumulate(Cumulation kind, DataType type, Rows<const void> x, Rows<void> result, std::int64_t rows,
              std::int64_t columns) {
  if (rows == 0) return;
  visit_type(type, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
      const auto run = [&](auto step) {
        scan<T>({static_cast<const T*>(x.data), x.stride}, {static_cast<T*>(result.data), result.stride},
                rows, columns, step);
      };
      using Wide = Arithmetic<T>;
      if (kind == Cumulation::Sum) {
        run([](T a, T b) { return static_cast<Wide>(a) + static_cast<Wide>(b); });
      } else if (kind == Cumulation::Product) {
        run([](T a, T b) { return static_cast<Wide>(a) * static_cast<Wide>(b); });
      } else if constexpr (std::is_floating_point_v<T>) {
        run(log_add_exp);
      }
    }
  });
}

}  // namespace kaon::kernels
