// A 32-bit lane multiplies a word of consecutive depths at once: four bytes with VNNI, and otherwise two
// 16-bit numbers. The older byte instruction of x86 is of no use, since its 16-bit sums saturate.
#include "kernels/integer_product.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "kernels/simd/integer_results.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

constexpr std::int64_t kPanelWidth = kTileVectors * kLanes;
// Rows that pass each panel, and whose sums are turned into results together.
constexpr std::int64_t kBlockRows = 96;
constexpr std::int64_t kPendingRows = 24;
constexpr int kMaxTileRows = 8;

// The sums, a row of weights, an input and a product fit in the registers.
constexpr int tile_rows(std::int64_t vectors) { return vectors == kTileVectors ? 6 : kMaxTileRows; }

struct Pairs {
  using Input = std::int16_t;

  static HWY_INLINE Sums dot(Sums sums, Sums x, Sums weights) {
#if HWY_TARGET == HWY_SCALAR
    const auto half = [](Sums word, int shift) {
      return static_cast<std::int16_t>(hn::GetLane(word) >> shift);
    };
    return hn::Add(sums, hn::Set(kInts, half(x, 0) * half(weights, 0) + half(x, 16) * half(weights, 16)));
#else
    const hn::Repartition<std::int16_t, Ints> halves;
    return hn::Add(sums,
                   hn::WidenMulPairwiseAdd(kInts, hn::BitCast(halves, x), hn::BitCast(halves, weights)));
#endif
  }
};

#if HWY_TARGET == HWY_AVX3
// Highway has the instruction only in a target that leaves out Cascade Lake.
struct Quads {
  using Input = std::uint8_t;

  static HWY_INLINE Sums dot(Sums sums, Sums x, Sums weights) {
    __m512i total = sums.raw;
    asm("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(x.raw), "v"(weights.raw));
    return {total};
  }
};
#endif

struct Tile {
  const std::uint8_t* x;
  std::int64_t x_stride;  // in bytes
  const std::int32_t* weights;
  std::int64_t words;
  // The next panel is fetched while this one is used: one step for each turn of the inner loop.
  std::uintptr_t ahead;
  std::int64_t ahead_step;
  std::int32_t* sums;  // in rows of a panel's width
};

template <class Words, int kRows, int kVectors>
void run_tile(Tile& tile) {
  Sums sums[kRows][kVectors];
  KAON_UNROLL
  for (int r = 0; r < kRows; ++r) {
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(kInts);
  }
  const std::uint8_t* x = tile.x;
  const std::int32_t* weights = tile.weights;
  const std::int64_t stride = tile.x_stride, ahead_step = tile.ahead_step;
  std::uintptr_t ahead = tile.ahead;
  std::int64_t left = tile.words;
  do {
    if constexpr (kVectors == kTileVectors) {
      __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);  // NOLINT(performance-no-int-to-ptr)
      ahead += ahead_step;
    }
    Sums row[kVectors];
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) row[v] = hn::LoadU(kInts, weights + v * kLanes);
    KAON_UNROLL
    for (int r = 0; r < kRows; ++r) {
      std::int32_t word = 0;
      std::memcpy(&word, x + r * stride, sizeof word);
      const Sums input = hn::Set(kInts, word);
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[r][v] = Words::dot(sums[r][v], input, row[v]);
    }
    x += sizeof(std::int32_t);
    weights += kVectors * kLanes;
  } while (--left > 0);
  tile.ahead = ahead;
  std::int32_t* target = tile.sums;
  KAON_UNROLL
  for (int r = 0; r < kRows; ++r) {
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[r][v], kInts, target + r * kPanelWidth + v * kLanes);
  }
}

template <class Words, int... kIndex>
constexpr std::array<void (*)(Tile&), sizeof...(kIndex)> tile_table(
    std::integer_sequence<int, kIndex...> /*all*/) {
  return {run_tile<Words, std::min(kIndex % kMaxTileRows + 1, tile_rows(kIndex / kMaxTileRows + 1)),
                   kIndex / kMaxTileRows + 1>...};
}

// Multiplies some rows of one group, from the product's row `first_row` on.
template <class Words>
void multiply_group(const IntegerProduct& product, const Patches& patches, std::int64_t first_row,
                    std::int64_t group) {
  using Input = Words::Input;
  static constexpr auto kTiles =
      tile_table<Words>(std::make_integer_sequence<int, kMaxTileRows * kTileVectors>());
  std::int32_t row_sums[kBlockRows];
  if (product.weights.zeros != nullptr) sum_rows<Input>(product, patches, row_sums);

  const auto write = results_writer(product.result_type);
  const std::int64_t columns = product.shape.columns, first = group * columns;
  alignas(kCacheLine) std::int32_t sums[kPendingRows + kMaxTileRows][kPanelWidth];
  Tile tile{.x_stride = patches.bytes.stride,
            .words = divide_up(product.shape.depth(), sizeof(std::int32_t) / sizeof(Input)),
            .ahead_step = std::min(kCacheLine, kPanelWidth * 4 * kMaxTileRows / patches.rows)};
  tile.weights = product.weights.words + group * tile.words * round_up(columns, kLanes);
  for (std::int64_t column = 0; column < columns; column += kPanelWidth) {
    const std::int64_t width = std::min(kPanelWidth, columns - column), vectors = divide_up(width, kLanes);
    const std::int32_t* next_panel = tile.weights + tile.words * vectors * kLanes;
    tile.ahead = reinterpret_cast<std::uintptr_t>(next_panel);
    const std::int64_t height = tile_rows(vectors);
    for (std::int64_t row = 0, written = 0; row < patches.rows;) {
      // A very short last tile would wait on its sums, so it shares the rows of the one before.
      const std::int64_t left = patches.rows - row,
                         rows = left <= height ? left : std::min(height, divide_up(left, 2));
      tile.x = patches.bytes.row(row);
      tile.sums = sums[row - written];
      kTiles[(vectors - 1) * kMaxTileRows + rows - 1](tile);
      row += rows;
      if (row - written < kPendingRows && row < patches.rows) continue;
      write(product, {{sums[0], kPanelWidth},
                      row_sums + written,
                      {first_row + written, first_row + row},
                      {first + column, first + column + width}});
      written = row;
    }
    tile.weights = next_panel;
  }
}

// The patches are bytes, and have all groups.
void multiply_depthwise(const IntegerProduct& product, const Patches& patches, std::int64_t first_row) {
  constexpr int kRows = 4;
  const auto write = results_writer(product.result_type);
  const std::int64_t channels = product.shape.groups, taps = product.shape.taps,
                     stride = round_up(channels, kLanes);
  alignas(kCacheLine) std::int32_t sums[kBlockRows][kLanes];
  for (std::int64_t channel = 0; channel < channels; channel += kLanes) {
    for (std::int64_t row = 0; row < patches.rows; row += kRows) {
      const std::uint8_t* x[kRows];
      Sums sum[kRows];
      KAON_UNROLL
      for (int r = 0; r < kRows; ++r) {
        x[r] = patches.bytes.row(std::min(row + r, patches.rows - 1)) + channel;
        sum[r] = hn::Zero(kInts);
      }
      for (std::int64_t tap = 0; tap < taps; ++tap) {
        const Sums weights = hn::LoadU(kInts, product.weights.words + tap * stride + channel);
        KAON_UNROLL
        for (int r = 0; r < kRows; ++r) {
          sum[r] =
              Pairs::dot(sum[r], hn::PromoteTo(kInts, hn::LoadU(kCodes, x[r] + tap * channels)), weights);
        }
      }
      KAON_UNROLL
      for (int r = 0; r < kRows; ++r) hn::StoreU(sum[r], kInts, sums[row + r]);
    }
    write(product, {{sums[0], kLanes},
                    nullptr,
                    {first_row, first_row + patches.rows},
                    {channel, std::min(channel + kLanes, channels)}});
  }
}

// The blocks are of equal size, since a short last one would stream the weights for little work.
std::int64_t block_rows(const IntegerProduct& product) {
  const std::int64_t rows = product.rows.size();
  return std::min(rows, round_up(even_part(rows, kBlockRows), kPendingRows));
}

template <class Words>
std::int64_t scratch_bytes(const IntegerProduct& product) {
  const IntegerShape& shape = product.shape;
  const std::int64_t depth = shape.is_depthwise() ? shape.taps * shape.groups : shape.depth();
  return block_rows(product) * patch_stride<typename Words::Input>(depth) + kCacheLine;
}

template <class Words>
void multiply(const IntegerProduct& product, std::uint8_t* scratch) {
  const IntegerShape& shape = product.shape;
  const std::int64_t block = block_rows(product);
  for (std::int64_t row = 0; row < product.rows.size(); row += block) {
    const Span pixels{product.rows.begin + row, std::min(product.rows.begin + row + block, product.rows.end)};
    if (shape.is_depthwise()) {
      multiply_depthwise(product, gather_patches<std::uint8_t>(product, pixels, {0, shape.groups}, scratch),
                         row);
      continue;
    }
    for (std::int64_t group = 0; group < shape.groups; ++group) {
      const Span channels{group * shape.channels, (group + 1) * shape.channels};
      multiply_group<Words>(product, patches_of<typename Words::Input>(product, pixels, channels, scratch),
                            row, group);
    }
  }
}

template <class Words>
constexpr IntegerKernels kKernels{kLanes, kTileVectors, sizeof(std::int32_t) / sizeof(typename Words::Input),
                                  scratch_bytes<Words>, multiply<Words>};

}  // namespace

const IntegerKernels& integer_kernels() {
#if HWY_TARGET == HWY_AVX3
  if (__builtin_cpu_supports("avx512vnni")) return kKernels<Quads>;
#endif
  return kKernels<Pairs>;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
