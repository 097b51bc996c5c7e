#pragma once

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "graph/dim.h"
#include "kaon/tensor.h"

namespace kaon::cpu {

// The shape of a loop's result once an iteration has added `part` along axis 0.
inline Shape appended_shape(const Shape& so_far, const Shape& part) {
  if (so_far[0] > 0 && !std::equal(part.begin() + 1, part.end(), so_far.begin() + 1)) {
    invalid_argument("an iteration gives shape ", to_string(part), ", which does not continue ",
                     to_string(so_far));
  }
  std::array<std::int64_t, Shape::kMaxRank> sizes{};
  std::ranges::copy(part, sizes.begin());
  sizes[0] += so_far[0];
  if (sizes[0] > graph::kMaxAxisSize) invalid_argument("a result grows longer than ", graph::kMaxAxisSize);
  return Shape(std::span(sizes.data(), part.rank()));
}

}  // namespace kaon::cpu
