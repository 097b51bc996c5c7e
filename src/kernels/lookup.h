// Finds numbers or strings among sorted keys.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace kaon::kernels {

// All NaNs are one key, which comes last.
struct KeyOrder {
  bool operator()(std::int64_t a, std::int64_t b) const { return a < b; }
  bool operator()(double a, double b) const { return a < b || (a == a && b != b); }
  bool operator()(const char* a, const char* b) const { return std::strcmp(a, b) < 0; }
};

// Gives each element the entry of `positions` for the last key that equals it, or else the number of keys.
template <class Key>
void look_up(std::span<const Key> keys, const std::int64_t* positions, std::span<const Key> elements,
             std::int64_t* found) {
  for (const Key element : elements) {
    const auto after = std::ranges::upper_bound(keys, element, KeyOrder()) - keys.begin();
    *found++ = after > 0 && !KeyOrder()(keys[after - 1], element) ? positions[after - 1] : std::ssize(keys);
  }
}

}  // namespace kaon::kernels
