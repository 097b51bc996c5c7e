#pragma once

#include <cstdint>

#include "kaon/tensor.h"

namespace kaon {

inline bool overlap(const TensorView& a, const TensorView& b) {
  const auto start_a = reinterpret_cast<std::uintptr_t>(a.data()),
             start_b = reinterpret_cast<std::uintptr_t>(b.data());
  return a.size() > 0 && b.size() > 0 && start_a < start_b + b.byte_size() &&
         start_b < start_a + a.byte_size();
}

}  // namespace kaon
