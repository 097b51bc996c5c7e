#include "kernels/planar.h"

#include <algorithm>

#include "kernels/simd/load_once.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

constexpr int kMaxFilters = 4;

template <int kFilters>
struct Tile {
  // The sums, a weight for each filter and one vector of pixels fill the registers.
  static constexpr int kVectors = kTileVectors == 4 || kFilters <= 2 ? 6 : 6 - kFilters;
  Vector sums[kFilters][kVectors];

  HWY_INLINE void take(const float* x, const float* weights) {
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const Vector pixels = load_once(x + v * kLanes);
      KAON_UNROLL
      for (int f = 0; f < kFilters; ++f) sums[f][v] = fma(pixels, splat(weights[f]), sums[f][v]);
    }
  }

  HWY_INLINE void compute(const PlaneProduct& product, std::int64_t filter, std::int64_t at) {
    KAON_UNROLL
    for (int f = 0; f < kFilters; ++f) {
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[f][v] = splat(product.bias[filter + f]);
    }
    const float* weights = product.weights + filter;
    for (std::int64_t line = 0; line < product.line_taps; ++line) {
      for (std::int64_t column = 0; column < product.column_taps; ++column) {
        const float* x = product.x.data + at + line * product.line_step + column;
        for (std::int64_t left = product.channels; left > 0; --left) {
          take(x, weights);
          x += product.x.stride;
          weights += product.filters;
        }
      }
    }
    KAON_UNROLL
    for (int f = 0; f < kFilters; ++f) {
      float* result = product.result.row(filter + f) + at;
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Vector sum = product.adds ? hn::Add(sums[f][v], load(result + v * kLanes)) : sums[f][v];
        store(product.rectify ? at_least(sum, hn::Zero(kFloats)) : sum, result + v * kLanes);
      }
    }
  }
};

template <int kFilters>
void multiply_filters(const PlaneProduct product, std::int64_t filter) {
  static_assert(Tile<kFilters>::kVectors * kLanes <= kPlaneOverrun);
  for (std::int64_t at = 0; at < product.length; at += Tile<kFilters>::kVectors * kLanes) {
    Tile<kFilters> tile;
    tile.compute(product, filter, at);
  }
}

void multiply(const PlaneProduct& product) {
  constexpr std::array kByFilters{multiply_filters<1>, multiply_filters<2>, multiply_filters<3>,
                                  multiply_filters<kMaxFilters>};
  for (std::int64_t filter = 0; filter < product.filters; filter += kMaxFilters) {
    kByFilters[std::min<std::int64_t>(product.filters - filter, kMaxFilters) - 1](product, filter);
  }
}

}  // namespace

const PlanarKernels& planar_kernels() {
  static constexpr PlanarKernels kKernels{multiply};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
