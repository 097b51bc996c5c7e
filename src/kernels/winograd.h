// A convolution as one matrix product for each point of a Winograd transform.
//
// Images are seen as [outer, inner, line, channels] and cut into tiles. The outer and the inner axis are
// transformed. The products slide along the line, for which their rows simply overlap.
#pragma once

#include "kernels/convolution.h"

namespace kaon::kernels {

struct TransformedAxis : WindowAxis {
  int points = 1;

  std::int64_t tile_outputs() const { return points - taps + 1; }
  std::int64_t tiles() const { return divide_up(outputs, tile_outputs()); }
};

struct WinogradLayout {
  WinogradLayout(const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm);

  std::int64_t points() const { return std::int64_t{outer.points} * inner.points; }
  std::int64_t tiles_per_image() const { return outer.tiles() * inner.tiles() * segments; }
  // In floats, as packed.
  std::int64_t group_weights() const;

  TransformedAxis outer, inner;
  WindowAxis line;
  std::int64_t groups, channels, filters, abreast;
  // Of one product.
  std::int64_t depth, columns;
  // A tile holds a segment of a line: `tile_rows` rows of the products, the first `useful_rows` of which give
  // outputs. The others reach into the next tile.
  std::int64_t segments, useful_rows, tile_rows;
};

// From one group's filters as [taps, channels, filters].
void pack_winograd(Isa isa, const WinogradLayout& layout, const float* filters, float* packed);

std::int64_t winograd_scratch_size(const Convolution& job);
void convolve_winograd(Isa isa, const Convolution& job, float* scratch);

}  // namespace kaon::kernels
