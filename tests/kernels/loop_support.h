// Runs loops on plain vectors of bytes, so that one test serves every type.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "kernels/loop.h"

namespace kaon::kernels {

// One row of elements of any type.
struct Elements {
  DataType type;
  std::vector<std::byte> bytes;

  template <class T>
  static Elements of(const std::vector<T>& values) {
    const auto* first = reinterpret_cast<const std::byte*>(values.data());
    return {data_type_of<T>(), {first, first + values.size() * sizeof(T)}};
  }

  std::size_t size() const { return bytes.size() / size_of(type); }

  template <class T>
  T at(std::size_t index) const {
    T value;
    std::memcpy(&value, &bytes[index * sizeof(T)], sizeof(T));
    return value;
  }

  // Exact for every type.
  long double number(std::size_t index) const {
    return visit_type(type, [&]<class T>(T) -> long double {
      if constexpr (std::is_class_v<T>) {
        return static_cast<float>(at<T>(index));
      } else {
        return at<T>(index);
      }
    });
  }
};

inline Elements run_loop(Loop loop, DataType result_type, const std::vector<Elements>& operands) {
  const std::size_t count = operands[0].size();
  std::vector<LoopOperand> rows(operands.size());
  std::ranges::transform(operands, rows.begin(),
                         [](const Elements& operand) { return LoopOperand{operand.bytes.data(), 0, false}; });
  Elements result{result_type, std::vector<std::byte>(count * size_of(result_type))};
  loop(rows.data(), result.bytes.data(), 0, 1, static_cast<std::int64_t>(count));
  return result;
}

// Equal as numbers and in sign, or both NaN.
inline bool identical(long double a, long double b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

// The index of the first elements that are not identical, or the size.
inline std::size_t first_difference(const Elements& a, const Elements& b) {
  if (a.bytes == b.bytes) return a.size();
  std::size_t index = 0;
  while (index < a.size() && identical(a.number(index), b.number(index))) ++index;
  return index;
}

}  // namespace kaon::kernels
