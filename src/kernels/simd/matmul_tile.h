// The innermost part of a product: a few rows by a few vectors of sums that stay in registers.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "kernels/matmul.h"
#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

// 6 x 4 sums, 4 vectors of b and one of a take 29 of 32 registers; 6 x 2 take 15 of AVX2's 16.
// Narrower panels need more rows to hide the latency of the chains; past 8, row pointers would spill.
inline constexpr int kTileRows = 6;
inline constexpr int kMaxTileRows = 8;
inline constexpr std::int64_t kWordBits = 64;

// One panel's share of a product; `columns` is its own width.
struct Panel : Product {
  // The panel that comes next is fetched while this one is used: one step for each turn of the inner loop.
  std::uintptr_t ahead = 0;
  std::int64_t ahead_step = 0;
  // For each tile in turn, a bit for each depth at which one of its rows is not zero.
  Rows<const std::uint64_t> live{};
};

// Which terms a tile adds up: all, those that are not zero, or all as pairs of bfloat16.
enum class Terms : std::uint8_t { None, All, Live, Pairs };

inline constexpr bool kHasPairs = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_SCALAR;

HWY_INLINE Vector add_pair_products(Vector a, Vector b, Vector sum) {
#if HWY_TARGET == HWY_AVX3
  // As assembly, since the compiler must not take the extension for granted elsewhere.
  asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  const auto high = [](Vector x)
                        KAON_LAMBDA { return hn::And(x, hn::BitCast(kFloats, hn::Set(kInts, -0x10000))); };
  const auto low = [](Vector x)
                       KAON_LAMBDA { return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::BitCast(kInts, x))); };
  return fma(low(a), low(b), fma(high(a), high(b), sum));
#endif
}

template <int kRows, int kVectors, Terms kTerms = Terms::All>
struct Tile {
  Vector sums[kRows][kVectors];

  HWY_INLINE void begin(const Panel& panel, std::int64_t first_row) {
    if (panel.start.data == nullptr) {
      for_each_sum([](Vector& sum) KAON_LAMBDA { sum = hn::Zero(kFloats); });
      return;
    }
    const float* start = panel.start.row(first_row);
    KAON_UNROLL
    for (int r = 0; r < kRows; ++r, start += panel.start.stride) {
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[r][v] = load(start + v * kLanes);
    }
  }

  // Adds `factor(r)` times a row of b to each row r.
  template <class Factor>
  HWY_INLINE void add_outer(const Factor& factor, const float* b) {
    Vector weights[kVectors];
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) weights[v] = load(b + v * kLanes);
    KAON_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Vector repeated = splat(factor(r));
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = kTerms == Terms::Pairs ? add_pair_products(repeated, weights[v], sums[r][v])
                                            : fma(repeated, weights[v], sums[r][v]);
      }
    }
  }

  HWY_INLINE void accumulate(Panel& panel, std::int64_t first_row) {
    const float* a = panel.a.row(first_row);
    const float* b = panel.b.data;
    const std::int64_t row_stride = panel.a.row_stride, a_step = panel.a.column_stride;
    const std::int64_t b_step = panel.b.stride, ahead_step = panel.ahead_step;
    std::uintptr_t ahead = panel.ahead;
    for (std::int64_t left = panel.depth; left > 0; --left, a += a_step, b += b_step) {
      fetch(ahead, ahead_step);
      add_outer([&](int r) KAON_LAMBDA { return a[r * row_stride]; }, b);
    }
    panel.ahead = ahead;
  }

  HWY_INLINE void accumulate_live(Panel& panel, std::int64_t first_row) {
    constexpr std::int64_t kWidth = kVectors * kLanes;
    const float* rows[kRows];
    KAON_UNROLL
    for (int r = 0; r < kRows; ++r) rows[r] = panel.a.row(first_row + r);
    const float* b = panel.b.data;
    const std::int64_t ahead_step = panel.ahead_step;
    std::uintptr_t ahead = panel.ahead;
    for (std::int64_t first = 0; first < panel.depth; first += kWordBits) {
      for (std::uint64_t bits = panel.live.data[first / kWordBits]; bits != 0; bits &= bits - 1) {
        const std::int64_t k = first + __builtin_ctzll(bits);
        fetch(ahead, ahead_step);
        add_outer([&](int r) KAON_LAMBDA { return rows[r][k]; }, b + k * kWidth);
      }
    }
    panel.ahead = ahead;
    panel.live.data += panel.live.stride;
  }

  HWY_INLINE void finish(const Panel& panel, std::int64_t first_row) {
    constexpr int kLast = kVectors - 1;
    const std::int64_t last_lanes = panel.columns - kLast * kLanes;
    // A skipped term can only have changed the sign of a zero sum, and -0 + 0 is 0.
    if (panel.may_skip_zeros) for_each_sum([](Vector& sum) KAON_LAMBDA { sum = hn::Add(sum, splat(0)); });
    if (panel.addend.data != nullptr) {
      const float* addend = panel.addend.row(first_row);
      KAON_UNROLL
      for (int r = 0; r < kRows; ++r, addend += panel.addend.stride) {
        KAON_UNROLL
        for (int v = 0; v < kLast; ++v) sums[r][v] = hn::Add(sums[r][v], load(addend + v * kLanes));
        sums[r][kLast] = hn::Add(sums[r][kLast], load(addend + kLast * kLanes, last_lanes));
      }
    }
    if (panel.rectify) for_each_sum([](Vector& sum) KAON_LAMBDA { sum = at_least(sum, splat(0)); });
    if (last_lanes == kLanes) {
      store_sums(panel.result, first_row, kLanes);
    } else {
      store_sums(panel.result, first_row, last_lanes);
    }
  }

 private:
  template <class Change>
  HWY_INLINE void for_each_sum(const Change& change) {
    KAON_UNROLL
    for (int r = 0; r < kRows; ++r) {
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) change(sums[r][v]);
    }
  }

  HWY_INLINE void store_sums(Rows<float> result, std::int64_t first_row, std::int64_t last_lanes) {
    float* row = result.row(first_row);
    KAON_UNROLL
    for (int r = 0; r < kRows; ++r, row += result.stride) {
      KAON_UNROLL
      for (int v = 0; v + 1 < kVectors; ++v) store(sums[r][v], row + v * kLanes);
      store(sums[r][kVectors - 1], row + (kVectors - 1) * kLanes, last_lanes);
    }
  }

  // Narrower tiles have no instructions to spare.
  static HWY_INLINE void fetch([[maybe_unused]] std::uintptr_t& ahead, [[maybe_unused]] std::int64_t step) {
    if constexpr (kVectors >= std::min<std::int64_t>(3, kTileVectors)) {
      __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);  // NOLINT(performance-no-int-to-ptr)
      ahead += step;
    }
  }
};

// Tiles that skip have one height in all panels, so that they share their bits.
constexpr int tile_rows(std::int64_t vectors, bool skips) {
  return skips || vectors == kTileVectors ? kTileRows : kMaxTileRows;
}

template <int kRows, int kVectors, Terms kTerms>
void run_tiles(Panel& panel, std::int64_t first_row, std::int64_t end_row) {
  for (std::int64_t row = first_row; row < end_row; row += kRows) {
    Tile<kRows, kVectors, kTerms> tile;
    tile.begin(panel, row);
    if constexpr (kTerms == Terms::Live) {
      tile.accumulate_live(panel, row);
    } else {
      tile.accumulate(panel, row);
    }
    tile.finish(panel, row);
  }
}

// By (vectors - 1) * kMaxTileRows + rows - 1.
using TileTable = std::array<void (*)(Panel&, std::int64_t, std::int64_t), kMaxTileRows * kTileVectors>;

template <Terms kTerms>
constexpr TileTable make_tile_table() {
  if constexpr (kTerms == Terms::None) {
    return {};
  } else {
    return []<int... kIndex>(std::integer_sequence<int, kIndex...> /*all*/) {
      return TileTable{run_tiles<std::min(kIndex % kMaxTileRows + 1,
                                          tile_rows(kIndex / kMaxTileRows + 1, kTerms == Terms::Live)),
                                 kIndex / kMaxTileRows + 1, kTerms>...};
    }(std::make_integer_sequence<int, kMaxTileRows * kTileVectors>());
  }
}

// Each is in a source of its own, for the time that it takes to compile.
extern const TileTable kFullTiles;
extern const TileTable kSkippingTiles;
extern const TileTable kPairTiles;

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
