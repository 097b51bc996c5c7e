#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/type_traits.h"
#include "kernels/loop_finders.h"
#include "kernels/loop_portable.h"

namespace kaon::kernels {
namespace {

// Rounding to odd keeps the knowledge that digits were lost, so a later rounding to fewer digits is correct.
float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const std::uint32_t truncated =
      std::bit_cast<std::uint32_t>(nearest) - (std::abs(nearest) > std::abs(value) ? 1 : 0);
  return std::bit_cast<float>(truncated | 1);
}

template <class T>
float round_to_odd(T value) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    constexpr T kBeyondDouble = 0x7FF;
    if (std::abs(static_cast<double>(value)) >= 0x1p53 && (value & kBeyondDouble) != 0) {
      value = (value & ~kBeyondDouble) | (kBeyondDouble + 1);
    }
  }
  return round_to_odd(static_cast<double>(value));
}

template <class Integer>
Integer saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return static_cast<Integer>(value);
}

template <class To, class From>
To cast(From value) {
  if constexpr (is_half(data_type_of<From>())) {
    return cast<To>(static_cast<float>(value));
  } else if constexpr (is_half(data_type_of<To>())) {
    return To(round_to_odd(value));
  } else if constexpr (is_integer(data_type_of<To>()) && std::is_floating_point_v<From>) {
    return saturate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace

Loop find_portable_cast(DataType from, DataType to) {
  return visit_type(from, [to]<class From>(From) {
    return visit_type(to, []<class To>(To) -> Loop { return portable_loop<cast<To, From>, From, 1>; });
  });
}

}  // namespace kaon::kernels
