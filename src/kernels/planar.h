// A convolution with so few filters that pixels take their place in the lanes. A tile of the image is split
// into one padded plane for each channel, in which a tap is a fixed distance. For at most two axes, without
// strides or dilations.
#pragma once

#include "kernels/convolution.h"
#include "kernels/dispatch.h"

namespace kaon::kernels {

// Planes are read and written up to this far past `length`.
inline constexpr std::int64_t kPlaneOverrun = 96;

// result = bias + the products in the order of the weights, plus the result if `adds`, then max(., 0).
struct PlaneProduct {
  Rows<const float> x;  // a row is a plane, here and in the result
  Rows<float> result;
  std::int64_t length;
  std::int64_t line_step;
  std::int64_t line_taps, column_taps, channels, filters;
  const float* weights;  // [taps, channels, filters]
  const float* bias;
  bool adds;
  bool rectify;
};

struct PlanarKernels {
  void (*multiply)(const PlaneProduct& product);
};

KAON_DISPATCH(PlanarKernels, planar_kernels)

std::int64_t planar_scratch_size(const ConvolutionShape& shape);
void convolve_planar(Isa isa, const Convolution& job, float* scratch);

}  // namespace kaon::kernels
