// Channels lie in the lanes. A tile of a few pixels by a few vectors gives the chains that hide latency, and
// shares each load of weights.
#pragma once

#include <limits>
#include <span>

#include "kernels/channelwise.h"
#include "kernels/simd/load_once.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

enum class TapFold : std::uint8_t { Convolve, Sum, Max };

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
template <TapFold kFold, int kPixels, int kVectors>
struct StripTile {
  Vector sums[kPixels][kVectors];

  HWY_INLINE void begin(const Strip& strip) {
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      Vector start = splat(kFold == TapFold::Max ? -std::numeric_limits<float>::infinity() : 0);
      if constexpr (kFold == TapFold::Convolve) start = load(strip.bias + v * kLanes);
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
        if constexpr (kFold == TapFold::Sum) sums[p][v] = hn::Add(sums[p][v], value);
        if constexpr (kFold == TapFold::Max) sums[p][v] = maximum(sums[p][v], value);
        if constexpr (kFold == TapFold::Convolve)
          sums[p][v] = fma(value, load(strip.weights + tap.weights + v * kLanes), sums[p][v]);
      }
    }
  }

  // The same for a line of kTaps adjacent taps, which loads each input once for all the pixels that need it.
  template <int kTaps, int kStride>
  HWY_INLINE void take_line(const Strip& strip, const float* x, const ChannelwiseTap* line) {
    Vector weights[kTaps][kVectors];
    KAON_UNROLL
    for (int t = 0; t < kTaps; ++t) {
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) weights[t][v] = load(strip.weights + line[t].weights + v * kLanes);
    }
    const std::int64_t step = line[1].input - line[0].input;
    x += line->input;
    KAON_UNROLL
    for (int input = 0; input < (kPixels - 1) * kStride + kTaps; ++input, x += step) {
      asm("" : "+r"(x));
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Vector value = load_once(x + v * kLanes);
        KAON_UNROLL
        for (int p = 0; p < kPixels; ++p) {
          const int t = input - p * kStride;
          if (t >= 0 && t < kTaps) sums[p][v] = fma(value, weights[t][v], sums[p][v]);
        }
      }
    }
  }

  HWY_INLINE void finish(const Strip& strip, std::int64_t first, std::int64_t lanes) {
    KAON_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      if (kFold == TapFold::Convolve && strip.addend.data != nullptr) {
        KAON_UNROLL
        for (int v = 0; v < kVectors; ++v)
          sums[p][v] = hn::Add(sums[p][v], load(strip.addend.row(first + p) + v * kLanes, lanes));
      }
      if (kFold == TapFold::Convolve && strip.rectify) {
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

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
