#include "kernels/channelwise.h"

#include <algorithm>
#include <array>
#include <span>

#include "kernels/simd/channelwise_tile.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

// Returns the first pixel that is left.
template <TapFold kFold, int kPixels, int kVectors>
HWY_INLINE std::int64_t run_tiles(const Strip& strip, std::int64_t pixel, std::int64_t lanes) {
  for (; pixel + kPixels <= strip.pixels; pixel += kPixels) {
    StripTile<kFold, kPixels, kVectors> tile;
    tile.begin(strip);
    for (const ChannelwiseTap& tap : strip.taps) tile.take(strip, strip.x.row(pixel), tap, lanes);
    tile.finish(strip, pixel, lanes);
  }
  return pixel;
}

template <int kTaps, int kStride, int kPixels, int kVectors>
HWY_INLINE std::int64_t run_line_tiles(const Strip& strip, std::int64_t pixel) {
  for (; pixel + kPixels <= strip.pixels; pixel += kPixels) {
    StripTile<TapFold::Convolve, kPixels, kVectors> tile;
    tile.begin(strip);
    for (std::size_t tap = 0; tap < strip.taps.size(); tap += kTaps)
      tile.template take_line<kTaps, kStride>(strip, strip.x.row(pixel), &strip.taps[tap]);
    tile.finish(strip, pixel, kLanes);
  }
  return pixel;
}

template <int kTaps, int kStride, int kVectors>
HWY_NOINLINE void run_lines(const Strip& strip) {
  std::int64_t pixel = run_line_tiles<kTaps, kStride, kStride == 1 ? 8 : 6, kVectors>(strip, 0);
  pixel = run_line_tiles<kTaps, kStride, 4, kVectors>(strip, pixel);
  run_line_tiles<kTaps, kStride, 1, kVectors>(strip, pixel);
}

// Loads bound a depthwise convolution, so the usual windows have code that shares them.
constexpr int kLineVectors = kTileVectors / 2;
using RunLines = std::array<void (*)(const Strip&), 2>;  // of one vector, and of kLineVectors
template <int kTaps, int kStride>
constexpr RunLines kRunLines{run_lines<kTaps, kStride, 1>, run_lines<kTaps, kStride, kLineVectors>};

const RunLines* lines_for(const WindowAxis& axis) {
  if (axis.dilation != 1 || axis.stride > 2) return nullptr;
  if (axis.taps == 3) return axis.stride == 1 ? &kRunLines<3, 1> : &kRunLines<3, 2>;
  if (axis.taps == 5) return axis.stride == 1 ? &kRunLines<5, 1> : &kRunLines<5, 2>;
  return axis.taps == 7 && axis.stride == 1 ? &kRunLines<7, 1> : nullptr;
}

template <TapFold kFold, int kVectors, bool kWhole = true>
HWY_NOINLINE void run_strip(const Strip& strip, std::int64_t lanes) {
  const std::int64_t left =
      run_tiles<kFold, kVectors == 1 ? 8 : 4, kVectors>(strip, 0, kWhole ? kLanes : lanes);
  run_tiles<kFold, 1, kVectors>(strip, left, kWhole ? kLanes : lanes);
}

std::span<const ChannelwiseTap> list_taps(const Channelwise& job, const WindowRuns& run) {
  const auto steps = tap_steps(job.window);
  const auto& [planes, lines, columns] = run.taps;
  ChannelwiseTap* next = job.taps;
  for (std::int64_t i = 0; i < planes.size(); ++i) {
    for (std::int64_t j = 0; j < lines.size(); ++j) {
      const std::int64_t line = (planes.begin + i) * job.window[1].taps + lines.begin + j;
      for (std::int64_t k = 0; k < columns.size(); ++k) {
        *next++ = {(i * steps[0] + j * steps[1] + k * steps[2]) * job.x.stride,
                   (line * job.window[2].taps + columns.begin + k) * job.weights.stride};
      }
    }
  }
  return {job.taps, next};
}

// Returns how many vectors it has done.
template <TapFold kFold>
HWY_INLINE std::int64_t run_some_channels(const Strip& strip, std::int64_t channels, const RunLines* lines) {
  if (channels < kLanes) {
    run_strip<kFold, 1, false>(strip, channels);
    return 1;
  }
  if (lines != nullptr) {
    const bool is_wide = channels >= kLineVectors * kLanes;
    (*lines)[is_wide ? 1 : 0](strip);
    return is_wide ? kLineVectors : 1;
  }
  const std::int64_t vectors =
      channels >= kTileVectors * kLanes ? kTileVectors : std::min<std::int64_t>(channels / kLanes, 2);
  (vectors == 1   ? run_strip<kFold, 1>
   : vectors == 2 ? run_strip<kFold, 2>
                  : run_strip<kFold, kTileVectors>)(strip, kLanes);
  return vectors;
}

template <TapFold kFold>
void slide(const Channelwise& job) {
  // All channels of this many pixels come before the next, so that memory is read in order.
  constexpr std::int64_t kStripPixels = 24;
  const RunLines* lines = kFold == TapFold::Convolve ? lines_for(job.window[2]) : nullptr;
  for (WindowRuns run(job.window, job.rows.begin, job.rows.size()); run.next();) {
    Strip strip{list_taps(job, run),
                0,
                {nullptr, job.window[2].stride * job.x.stride},
                nullptr,
                nullptr,
                job.addend,
                job.result,
                job.rectify};
    for (std::int64_t first = 0; first < run.count; first += strip.pixels) {
      strip.pixels = run.count - first < kStripPixels + 8 ? run.count - first : kStripPixels;
      for (std::int64_t channel = 0; channel < job.channels;) {
        strip.x.data = job.x.row(run.source) + first * strip.x.stride + channel;
        strip.result.data = job.result.row(run.row + first) + channel;
        if constexpr (kFold == TapFold::Convolve) {
          strip.weights = job.weights.data + channel;
          strip.bias = job.bias + channel;
          if (job.addend.data != nullptr) strip.addend.data = job.addend.row(run.row + first) + channel;
        }
        channel +=
            kLanes * run_some_channels<kFold>(strip, job.channels - channel, run.count > 1 ? lines : nullptr);
      }
    }
  }
}

void pool(Combine combine, const Channelwise& job) {
  (combine == Combine::Max ? slide<TapFold::Max> : slide<TapFold::Sum>)(job);
}

}  // namespace

const ChannelwiseKernels& channelwise_kernels() {
  static constexpr ChannelwiseKernels kKernels{slide<TapFold::Convolve>, pool};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
