// Channels lie in the lanes. A tile of a few pixels by a few vectors gives the chains that hide latency, and
// shares each load of weights.
#include "kernels/channelwise.h"

#include <algorithm>
#include <limits>
#include <span>

#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

enum class Fold : std::uint8_t { Convolve, Sum, Max };

// Pixels that have the same taps, at some of their channels.
struct Strip {
  std::span<const ChannelwiseTap> taps;
  std::int64_t pixels;
  Rows<const float> x;
  const float* weights;
  const float* bias;
  Rows<const float> addend;
  Rows<float> result;
  bool rectify;
};

// Only a tile of one vector may have fewer than all `lanes`.
template <Fold kFold, int kPixels, int kVectors>
struct Tile {
  Vector sums[kPixels][kVectors];

  HWY_INLINE void begin(const Strip& strip) {
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      Vector start = splat(kFold == Fold::Max ? -std::numeric_limits<float>::infinity() : 0);
      if constexpr (kFold == Fold::Convolve) start = load(strip.bias + v * kLanes);
      KAON_UNROLL
      for (int p = 0; p < kPixels; ++p) sums[p][v] = start;
    }
  }

  HWY_INLINE void take(const Strip& strip, const float* x, const ChannelwiseTap& tap, std::int64_t lanes) {
    KAON_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      const float* pixel = x + tap.input + p * strip.x.stride;
      // Or the compiler keeps an offset for every load, and spills them.
      asm("" : "+r"(pixel));
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Vector value = load(pixel + v * kLanes, lanes);
        if constexpr (kFold == Fold::Sum) sums[p][v] = hn::Add(sums[p][v], value);
        if constexpr (kFold == Fold::Max) sums[p][v] = maximum(sums[p][v], value);
        if constexpr (kFold == Fold::Convolve)
          sums[p][v] = fma(value, load(strip.weights + tap.weights + v * kLanes), sums[p][v]);
      }
    }
  }

  HWY_INLINE void finish(const Strip& strip, std::int64_t first, std::int64_t lanes) {
    KAON_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      if (kFold == Fold::Convolve && strip.addend.data != nullptr) {
        KAON_UNROLL
        for (int v = 0; v < kVectors; ++v)
          sums[p][v] = hn::Add(sums[p][v], load(strip.addend.row(first + p) + v * kLanes, lanes));
      }
      if (kFold == Fold::Convolve && strip.rectify) {
        KAON_UNROLL
        for (int v = 0; v < kVectors; ++v) sums[p][v] = at_least(sums[p][v], hn::Zero(kFloats));
      }
      float* result = strip.result.row(first + p);
      asm("" : "+r"(result));
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) store(sums[p][v], result + v * kLanes, lanes);
    }
  }
};

// Returns the first pixel that is left.
template <Fold kFold, int kPixels, int kVectors>
HWY_INLINE std::int64_t run_tiles(const Strip& strip, std::int64_t pixel, std::int64_t lanes) {
  for (; pixel + kPixels <= strip.pixels; pixel += kPixels) {
    Tile<kFold, kPixels, kVectors> tile;
    tile.begin(strip);
    for (const ChannelwiseTap& tap : strip.taps) tile.take(strip, strip.x.row(pixel), tap, lanes);
    tile.finish(strip, pixel, lanes);
  }
  return pixel;
}

template <Fold kFold, int kVectors, bool kWhole = true>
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

template <Fold kFold>
void slide(const Channelwise& job) {
  for (WindowRuns run(job.window, job.rows.begin, job.rows.size()); run.next();) {
    Strip strip{list_taps(job, run),
                run.count,
                {nullptr, job.window[2].stride * job.x.stride},
                nullptr,
                nullptr,
                job.addend,
                job.result,
                job.rectify};
    for (std::int64_t channel = 0; channel < job.channels;) {
      strip.x.data = job.x.row(run.source) + channel;
      strip.result.data = job.result.row(run.row) + channel;
      if constexpr (kFold == Fold::Convolve) {
        strip.weights = job.weights.data + channel;
        strip.bias = job.bias + channel;
        if (job.addend.data != nullptr) strip.addend.data = job.addend.row(run.row) + channel;
      }
      const std::int64_t left = job.channels - channel;
      const std::int64_t vectors = left >= kTileVectors * kLanes ? kTileVectors : left >= 2 * kLanes ? 2 : 1;
      if (vectors > 1) {
        (vectors == 2 ? run_strip<kFold, 2> : run_strip<kFold, kTileVectors>)(strip, kLanes);
      } else {
        (left >= kLanes ? run_strip<kFold, 1> : run_strip<kFold, 1, false>)(strip, left);
      }
      channel += vectors * kLanes;
    }
  }
}

void pool(Combine combine, const Channelwise& job) {
  (combine == Combine::Max ? slide<Fold::Max> : slide<Fold::Sum>)(job);
}

}  // namespace

const ChannelwiseKernels& channelwise_kernels() {
  static constexpr ChannelwiseKernels kKernels{slide<Fold::Convolve>, pool};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
