// Finds the pixels under a window. A pixel is a row of channels; a batch of images is one list of pixels.
//
//   for (WindowRuns run(window, first, count); run.next();) {
//     // Outputs first + run.row and the run.count - 1 after it have the same taps on the image.
//   }
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/move.h"

namespace kaon::kernels {

struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
};

// Tap t of output o lies on input o * stride + t * dilation - before.
struct WindowAxis {
  std::int64_t inputs = 1;
  std::int64_t outputs = 1;
  std::int64_t before = 0;
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;

  std::int64_t origin(std::int64_t output) const { return output * stride - before; }
  std::int64_t extent() const { return (taps - 1) * dilation + 1; }
  // Those that are not on padding.
  Span taps_inside(std::int64_t output) const;
  // Those of `count` inputs from an output's origin on that are not padding.
  Span inputs_inside(std::int64_t output, std::int64_t count) const {
    return {std::clamp<std::int64_t>(-origin(output), 0, count),
            std::clamp<std::int64_t>(inputs - origin(output), 0, count)};
  }
};

// Outermost first. A window of fewer axes leaves the first ones as they are by default.
using Window = std::array<WindowAxis, 3>;

inline std::int64_t tap_count(const Window& window) {
  return window[0].taps * window[1].taps * window[2].taps;
}

// The pixels from one tap to the next, along each axis.
inline std::array<std::int64_t, 3> tap_steps(const Window& window) {
  return {window[0].dilation * window[1].inputs * window[2].inputs, window[1].dilation * window[2].inputs,
          window[2].dilation};
}

// Cuts consecutive output pixels into runs along the last axis.
class WindowRuns {
 public:
  WindowRuns(const Window& window, std::int64_t first, std::int64_t count);
  bool next();

  std::int64_t row = 0;  // counted from `first`
  std::int64_t count = 0;
  std::array<Span, 3> taps{};  // all empty if one is
  std::int64_t source = 0;     // the pixel under the first output's first tap of those

 private:
  const Window& window_;
  std::int64_t rows_;
  std::int64_t image_;
  std::array<std::int64_t, 3> position_{};
  std::int64_t inside_end_;  // outputs of the last axis from here on reach past the input
};

// Images whose channels are adjacent elements of `element_size` bytes.
struct Pixels {
  const void* data;
  std::size_t element_size;
  std::int64_t stride;  // in elements
  std::int64_t channels;
};

// Writes a row [taps, channels] for each of `count` output pixels. `padding` is one element.
void unfold(const MoveKernels& move, const Window& window, const Pixels& x, const void* padding,
            std::int64_t first, std::int64_t count, Rows<void> result);

}  // namespace kaon::kernels
