// Values between the elements of an axis, as weighted sums of gathered ones.
#pragma once

#include "onnx/lower/common.h"

namespace kaon::onnx {

struct Filter {
  enum class Kind : std::uint8_t { Nearest, Linear, Cubic };

  Kind kind;
  double cubic_coefficient = -0.75;

  int radius() const { return kind == Kind::Cubic ? 2 : 1; }
  // Not for Nearest.
  Formula weight(const Formula& offset) const;
};

// The whole numbers within `radius` of each place, along a new last axis. They keep the type of the places.
Formula neighbours(Builder& b, const Formula& places, const Dim& radius);

// What lies beyond the image.
enum class Beyond : std::uint8_t { Zeros, Border, MirrorAtEdges, MirrorAtCentres };

// x is [images, positions..., channels]. `places` has an [images, points] for each axis of positions, in
// pixels. Gives [images, points, channels].
Value sample(Builder& b, Value x, const std::vector<Formula>& places, const Filter& filter, Beyond beyond);

}  // namespace kaon::onnx
