#include "kernels/sort_rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>

namespace kaon::kernels {
namespace {

template <class T>
bool precedes(T a, T b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
}

}  // namespace

void sort_rows(DataType type, const void* matrix, std::int64_t rows, std::int64_t columns,
               std::int64_t* positions) {
  std::iota(positions, positions + rows, std::int64_t{0});
  visit_type(type, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto* elements = static_cast<const T*>(matrix);
      std::sort(positions, positions + rows, [&](std::int64_t first, std::int64_t second) {
        for (std::int64_t column = 0; column < columns; ++column) {
          const T a = elements[first * columns + column], b = elements[second * columns + column];
          if (precedes(a, b) || precedes(b, a)) return precedes(a, b);
        }
        return first < second;
      });
    }
  });
}

}  // namespace kaon::kernels
