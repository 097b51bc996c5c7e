// Tensor elements of any type, as numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kaon/tensor.h"

namespace kaon::cli {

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

inline bool is_integer(DataType type) {
  return visit_type(type, []<class T>(T) { return std::is_integral_v<T>; });
}

// Writes the elements of `source` as `type`. Floats are rounded to the nearest value of a float type;
// it throws if one overflows, or if any other conversion changes a value.
void convert_elements(const TensorView& source, DataType type, void* destination);

// `tensor` itself if it has the type already.
Tensor converted(Tensor tensor, DataType type);

}  // namespace kaon::cli
