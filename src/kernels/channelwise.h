// float32 windows in which each channel keeps to itself. Taps on padding are left out, and the others are
// taken in order.
#pragma once

#include <algorithm>

#include "base/scalar_op.h"
#include "kernels/dispatch.h"
#include "kernels/window.h"

namespace kaon::kernels {

// Offsets in the input and in the weights.
struct ChannelwiseTap {
  std::int64_t input;
  std::int64_t weights;
};

// The most taps of one output that are not on padding.
inline std::int64_t most_taps_inside(const Window& window) {
  std::int64_t count = 1;
  for (const WindowAxis& axis : window) count *= std::min(axis.taps, axis.inputs);
  return count;
}

struct Channelwise {
  Window window;
  std::int64_t channels = 0;       // at least one
  Rows<const float> x{};           // all pixels
  Span rows{};                     // the output pixels to compute
  Rows<float> result{};            // from rows.begin on, as is the addend
  ChannelwiseTap* taps = nullptr;  // scratch, for most_taps_inside

  // For a convolution. Both are read up to the next multiple of kColumnPadding.
  Rows<const float> weights{};  // a row for each tap
  const float* bias = nullptr;
  Rows<const float> addend{};  // may be null
  bool rectify = false;
};

struct ChannelwiseKernels {
  void (*convolve)(const Channelwise& job);
  // By Sum or Max.
  void (*pool)(Combine combine, const Channelwise& job);
};

KAON_DISPATCH(ChannelwiseKernels, channelwise_kernels)

}  // namespace kaon::kernels
