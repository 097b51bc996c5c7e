// What the instructions of a shape program compute. Generated code calls them directly.
#pragma once

#include <cstdint>

namespace kaon::plan::sizes {

// Throws InvalidArgument.
[[noreturn]] void overflow();

inline std::int64_t add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) overflow();
  return sum;
}

inline std::int64_t multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) overflow();
  return product;
}

inline std::int64_t floor_div(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  if (b == -1 && a == INT64_MIN) overflow();
  return a / b - static_cast<std::int64_t>(a % b != 0 && (a < 0) != (b < 0));
}

inline std::int64_t min(std::int64_t a, std::int64_t b) { return b < a ? b : a; }
inline std::int64_t max(std::int64_t a, std::int64_t b) { return a < b ? b : a; }
inline std::int64_t stretch(std::int64_t a, std::int64_t b) { return a == 1 ? b : a; }

inline bool is_equal(std::int64_t given, std::int64_t expected) { return given == expected; }
inline bool is_at_most(std::int64_t given, std::int64_t expected) { return given <= expected; }
inline bool is_broadcastable(std::int64_t given, std::int64_t expected) {
  return given == expected || given == 1;
}

}  // namespace kaon::plan::sizes
