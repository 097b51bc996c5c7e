// Tensor elements of any type, as numbers.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kaon/data_type.h"

namespace kaon {

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

// The same value as a float, a double, an int64_t or a uint64_t.
template <class T>
auto widen(T value) {
  if constexpr (kIsHalf<T>) {
    return static_cast<float>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(value);
  }
}

}  // namespace kaon
