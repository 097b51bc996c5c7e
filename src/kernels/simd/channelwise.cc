// Channels lie in the lanes. A tile of a few pixels by a few vectors gives the chains that hide latency, and
// shares each load of weights.
#include "kernels/channelwise.h"

#include <algorithm>
#include <limits>

#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

enum class Fold : std::uint8_t { Convolve, Sum, Max };

// A run of pixels, with steps in elements.
struct Walk {
  const Channelwise& job;
  const WindowRuns& run;
  std::array<std::int64_t, 3> steps;
  std::int64_t pixel_step;
};

// Only a tile of one vector may have fewer than all `lanes`.
template <Fold kFold, int kPixels, int kVectors>
struct Tile {
  Vector sums[kPixels][kVectors];

  HWY_INLINE void begin(const Channelwise& job, std::int64_t channel) {
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      Vector start = splat(kFold == Fold::Max ? -std::numeric_limits<float>::infinity() : 0);
      if constexpr (kFold == Fold::Convolve) start = load(job.bias + channel + v * kLanes);
      KAON_UNROLL
      for (int p = 0; p < kPixels; ++p) sums[p][v] = start;
    }
  }

  HWY_INLINE void take(const float* x, std::int64_t pixel_step, const float* weights, std::int64_t lanes) {
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      KAON_UNROLL
      for (int p = 0; p < kPixels; ++p) {
        const Vector value = load(x + p * pixel_step + v * kLanes, lanes);
        if constexpr (kFold == Fold::Convolve)
          sums[p][v] = fma(value, load(weights + v * kLanes), sums[p][v]);
        if constexpr (kFold == Fold::Sum) sums[p][v] = hn::Add(sums[p][v], value);
        if constexpr (kFold == Fold::Max) sums[p][v] = maximum(sums[p][v], value);
      }
    }
  }

  HWY_INLINE void accumulate(const Walk& walk, std::int64_t pixel, std::int64_t channel, std::int64_t lanes) {
    const Channelwise& job = walk.job;
    const auto& [planes, lines, columns] = walk.run.taps;
    const float* first = job.x.row(walk.run.source) + pixel * walk.pixel_step + channel;
    for (std::int64_t i = 0; i < planes.size(); ++i) {
      for (std::int64_t j = 0; j < lines.size(); ++j) {
        const float* x = first + i * walk.steps[0] + j * walk.steps[1];
        const std::int64_t line = (planes.begin + i) * job.window[1].taps + lines.begin + j;
        const float* weights = nullptr;
        if constexpr (kFold == Fold::Convolve) {
          weights = job.weights.row(line * job.window[2].taps + columns.begin) + channel;
        }
        for (std::int64_t k = 0; k < columns.size(); ++k, x += walk.steps[2], weights += job.weights.stride) {
          take(x, walk.pixel_step, weights, lanes);
        }
      }
    }
  }

  HWY_INLINE void finish(const Channelwise& job, std::int64_t row, std::int64_t channel, std::int64_t lanes) {
    const Rows<const float> addend = job.addend;
    const Rows<float> result = job.result;
    const bool rectify = job.rectify;
    KAON_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        Vector sum = sums[p][v];
        if constexpr (kFold == Fold::Convolve) {
          if (addend.data != nullptr)
            sum = hn::Add(sum, load(addend.row(row + p) + channel + v * kLanes, lanes));
          if (rectify) sum = at_least(sum, hn::Zero(kFloats));
        }
        store(sum, result.row(row + p) + channel + v * kLanes, lanes);
      }
    }
  }
};

template <Fold kFold, int kPixels, int kVectors>
HWY_INLINE void run_tile(const Walk& walk, std::int64_t pixel, std::int64_t channel, std::int64_t lanes) {
  Tile<kFold, kPixels, kVectors> tile;
  tile.begin(walk.job, channel);
  tile.accumulate(walk, pixel, channel, lanes);
  tile.finish(walk.job, walk.run.row + pixel, channel, lanes);
}

template <Fold kFold, int kPixels>
HWY_NOINLINE void run_pixels(const Walk& walk, std::int64_t pixel) {
  const std::int64_t channels = walk.job.channels;
  std::int64_t channel = 0;
  for (; channel + kTileVectors * kLanes <= channels; channel += kTileVectors * kLanes) {
    run_tile<kFold, kPixels, kTileVectors>(walk, pixel, channel, kLanes);
  }
  for (; channel + kLanes <= channels; channel += kLanes)
    run_tile<kFold, kPixels, 1>(walk, pixel, channel, kLanes);
  if (channel < channels) run_tile<kFold, kPixels, 1>(walk, pixel, channel, channels - channel);
}

template <Fold kFold>
void slide(const Channelwise& job) {
  constexpr int kPixels = 4;
  if (job.channels == 0) return;
  WindowRuns run(job.window, job.rows.begin, job.rows.size());
  Walk walk{job, run, tap_steps(job.window), job.window[2].stride * job.x.stride};
  for (std::int64_t& step : walk.steps) step *= job.x.stride;
  while (run.next()) {
    std::int64_t pixel = 0;
    for (; pixel + kPixels <= run.count; pixel += kPixels) run_pixels<kFold, kPixels>(walk, pixel);
    for (; pixel < run.count; ++pixel) run_pixels<kFold, 1>(walk, pixel);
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
