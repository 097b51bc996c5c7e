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
constexpr std::int64_t kCacheLine = 64;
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
  alignas(kCacheLine) std::int32_t sums[kMaxTileRows][kPanelWidth];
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
  KAON_UNROLL
  for (int r = 0; r < kRows; ++r) {
    KAON_UNROLL
    for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[r][v], kInts, tile.sums[r] + v * kLanes);
  }
}

template <class Words, int... kIndex>
constexpr std::array<void (*)(Tile&), sizeof...(kIndex)> tile_table(
    std::integer_sequence<int, kIndex...> /*all*/) {
  return {run_tile<Words, std::min(kIndex % kMaxTileRows + 1, tile_rows(kIndex / kMaxTileRows + 1)),
                   kIndex / kMaxTileRows + 1>...};
}

HWY_INLINE std::uint8_t sign_flip(const IntegerProduct& product) { return product.x_is_signed ? 0x80 : 0; }

// The patches as unsigned numbers of the inner loop's type, in whole words.
template <class Input>
Rows<const std::uint8_t> as_inputs(const IntegerProduct& product, const Patches& patches,
                                   std::uint8_t* scratch) {
  const std::int64_t depth = product.shape.depth();
  if (sizeof(Input) == 1 && !product.x_is_signed && depth % 4 == 0) return patches.codes;
  const hn::ScalableTag<Input> inputs;
  const hn::Rebind<std::uint8_t, decltype(inputs)> codes;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(inputs));
  const auto flip = hn::Set(codes, sign_flip(product));
  const std::int64_t stride = round_up(depth, IntegerKernels::kRowUnit);
  for (std::int64_t row = 0; row < patches.rows; ++row) {
    const std::uint8_t* source = patches.codes.row(row);
    Input* target = reinterpret_cast<Input*>(scratch) + row * stride;
    for (std::int64_t k = 0; k < depth; k += lanes) {
      const auto given = k + lanes <= depth
                             ? hn::LoadU(codes, source + k)
                             : hn::LoadN(codes, source + k, static_cast<std::size_t>(depth - k));
      if constexpr (sizeof(Input) == 1) {
        hn::StoreU(hn::Xor(given, flip), inputs, target + k);
      } else {
        hn::StoreU(hn::PromoteTo(inputs, hn::Xor(given, flip)), inputs, target + k);
      }
    }
  }
  return {scratch, stride * std::int64_t{sizeof(Input)}};
}

void sum_rows(const IntegerProduct& product, const Patches& patches, std::int32_t* sums) {
  const hn::ScalableTag<std::uint8_t> codes;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(codes));
  const auto flip = hn::Set(codes, sign_flip(product));
  const std::int64_t depth = product.shape.depth();
  for (std::int64_t row = 0; row < patches.rows; ++row) {
    auto parts = hn::SumsOf8(hn::Zero(codes));
    for (std::int64_t k = 0; k < depth; k += lanes) {
      const auto count = static_cast<std::size_t>(std::min(lanes, depth - k));
      parts = hn::Add(
          parts, hn::SumsOf8(hn::Xor(hn::LoadNOr(flip, codes, patches.codes.row(row) + k, count), flip)));
    }
    sums[row] = static_cast<std::int32_t>(hn::ReduceSum(hn::DFromV<decltype(parts)>(), parts) -
                                          depth * unsigned_zero(product));
  }
}

template <class Words>
void multiply(const IntegerProduct& product, const Patches& patches, std::uint8_t* scratch) {
  using Input = Words::Input;
  static constexpr auto kTiles =
      tile_table<Words>(std::make_integer_sequence<int, kMaxTileRows * kTileVectors>());
  const Rows<const std::uint8_t> x = as_inputs<Input>(product, patches, scratch);
  std::int32_t row_sums[IntegerKernels::kMaxRows];
  if (product.weights.zeros != nullptr) sum_rows(product, patches, row_sums);

  const auto write = results_writer(product.result_type);
  const std::int64_t columns = product.shape.columns, first = patches.group * columns;
  Tile tile;
  tile.x_stride = x.stride;
  tile.words = divide_up(product.shape.depth(), sizeof(std::int32_t) / sizeof(Input));
  tile.weights = product.weights.words + patches.group * tile.words * round_up(columns, kLanes);
  tile.ahead_step = std::min(kCacheLine, kPanelWidth * 4 * kMaxTileRows / patches.rows);
  for (std::int64_t column = 0; column < columns; column += kPanelWidth) {
    const std::int64_t width = std::min(kPanelWidth, columns - column), vectors = divide_up(width, kLanes);
    const std::int32_t* next_panel = tile.weights + tile.words * vectors * kLanes;
    tile.ahead = reinterpret_cast<std::uintptr_t>(next_panel);
    const std::int64_t height = tile_rows(vectors);
    for (std::int64_t row = 0, rows = 0; row < patches.rows; row += rows) {
      // A very short last tile would wait on its sums, so it shares the rows of the one before.
      const std::int64_t left = patches.rows - row;
      rows = left <= height ? left : std::min(height, divide_up(left, 2));
      tile.x = x.row(row);
      kTiles[(vectors - 1) * kMaxTileRows + rows - 1](tile);
      write(product, {{tile.sums[0], kPanelWidth},
                      row_sums + row,
                      {patches.first_row + row, patches.first_row + row + rows},
                      {first + column, first + column + width}});
    }
    tile.weights = next_panel;
  }
}

void multiply_depthwise(const IntegerProduct& product, const Patches& patches) {
  const auto write = results_writer(product.result_type);
  const std::int64_t channels = product.shape.groups, taps = product.shape.taps,
                     stride = round_up(channels, kLanes);
  const auto flip = hn::Set(kCodes, sign_flip(product));
  alignas(kCacheLine) std::int32_t sums[IntegerKernels::kMaxRows][kLanes];
  for (std::int64_t channel = 0; channel < channels; channel += kLanes) {
    for (std::int64_t row = 0; row < patches.rows; ++row) {
      const std::uint8_t* x = patches.codes.row(row) + channel;
      const std::int32_t* weights = product.weights.words + channel;
      Sums sum = hn::Zero(kInts);
      for (std::int64_t tap = 0; tap < taps; ++tap, x += channels, weights += stride) {
        sum = Pairs::dot(sum, hn::PromoteTo(kInts, hn::Xor(hn::LoadU(kCodes, x), flip)),
                         hn::LoadU(kInts, weights));
      }
      hn::StoreU(sum, kInts, sums[row]);
    }
    write(product, {{sums[0], kLanes},
                    nullptr,
                    {patches.first_row, patches.first_row + patches.rows},
                    {channel, std::min(channel + kLanes, channels)}});
  }
}

template <class Words>
constexpr IntegerKernels kKernels{kLanes, kTileVectors, sizeof(std::int32_t) / sizeof(typename Words::Input),
                                  multiply<Words>, multiply_depthwise};

}  // namespace

const IntegerKernels& integer_kernels() {
#if HWY_TARGET == HWY_AVX3
  if (__builtin_cpu_supports("avx512vnni")) return kKernels<Quads>;
#endif
  return kKernels<Pairs>;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
