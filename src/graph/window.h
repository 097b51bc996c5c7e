#pragma once

#include <cstdint>
#include <vector>

#include "graph/dim.h"

namespace kaon::graph {

// Slides over a tensor [images, positions..., channels]. Along each axis of positions, tap t of output o lies
// on input o * stride + t * dilation - before, or on padding if there is no such input. The number of outputs
// is in the result's shape. Taps are numbered with the last axis running fastest.
struct Window {
  // For core operations. Lowerings spell out what has more.
  static constexpr int kMaxAxes = 3;

  struct Axis {
    std::int64_t taps;
    std::int64_t stride;
    std::int64_t dilation;
    bool operator==(const Axis&) const = default;
  };

  std::vector<Axis> axes;
  Dims before;  // may be negative

  bool operator==(const Window&) const = default;
};

}  // namespace kaon::graph
