// The product is cut into panels of columns, and each panel into tiles of rows that stay in registers.
//
// After a ReLU, trained networks leave a third to two thirds of a's columns zero in all the rows of a tile.
// Such a product notes the others once, and every panel visits only those.
#include "kernels/matmul.h"

#include <algorithm>

#include "kernels/move.h"
#include "kernels/simd/matmul_tile.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

// A block of a and a panel of b this large stay in L2 together.
constexpr std::int64_t kBlockDepth = 1024;
constexpr std::int64_t kBlockElements = 96 * kBlockDepth;
constexpr std::int64_t kCacheLine = 64;
constexpr std::int64_t kMaxLiveWords = 1024;

// The vectors in the next panel. Five left go as 3 + 2, since a panel of one is bound by loads.
constexpr std::int64_t panel_vectors(std::int64_t columns_left) {
  const std::int64_t left = divide_up(columns_left, kLanes);
  return kTileVectors > 2 && left == kTileVectors + 1 ? kTileVectors - 1 : std::min(left, kTileVectors);
}

// Calls `use(height, first, end)` for each run of tiles of one height.
template <class Use>
HWY_INLINE void cut_rows(std::int64_t rows, std::int64_t height, const Use& use) {
  if (rows <= height) {
    use(rows, 0, rows);
    return;
  }
  const std::int64_t odd = height == kTileRows ? rows % kTileRows : rows % kMaxTileRows;
  // A very short last tile would wait on its chains, so it shares the rows of the one before.
  const std::int64_t tail = odd > 0 && odd < height / 2 ? odd + height : odd;
  const std::int64_t last = tail > height ? tail / 2 : tail;
  use(height, 0, rows - tail);
  if (tail > last) use(tail - last, rows - tail, rows - last);
  if (last > 0) use(last, rows - last, rows);
}

// Sets a bit for each column in which one of the rows is not zero, and counts them.
HWY_INLINE std::int64_t mark_tile(const float* a, std::int64_t stride, std::int64_t rows, std::int64_t depth,
                                  std::uint64_t* words) {
  const auto bits_at = [&](std::int64_t k, std::int64_t lanes) KAON_LAMBDA {
    Vector any = load(a + k, lanes);
    KAON_UNROLL
    for (std::int64_t r = 1; r < kTileRows; ++r)
      any = hn::Or(any, load(a + std::min(r, rows - 1) * stride + k, lanes));
    return hn::BitsFromMask(kInts, hn::Ne(hn::BitCast(kInts, hn::Abs(any)), hn::Zero(kInts)));
  };
  std::int64_t count = 0;
  for (std::int64_t first = 0; first < depth; first += kWordBits) {
    const std::int64_t size = std::min(kWordBits, depth - first);
    std::uint64_t bits = 0;
    std::int64_t k = 0;
    for (; k + kLanes <= size; k += kLanes) bits |= bits_at(first + k, kLanes) << k;
    if (k < size) bits |= bits_at(first + k, size - k) << k;
    *words++ = bits;
    count += __builtin_popcountll(bits);
  }
  return count;
}

// Gives up after the first tile if that has little to skip.
bool mark_live(Matrix<const float> a, std::int64_t rows, std::int64_t depth, std::uint64_t* words) {
  bool worthwhile = true;
  cut_rows(rows, kTileRows, [&](std::int64_t height, std::int64_t first, std::int64_t end) KAON_LAMBDA {
    for (std::int64_t row = first; row < end && worthwhile; row += height) {
      const std::int64_t live = mark_tile(a.row(row), a.row_stride, height, depth, words);
      worthwhile = row > 0 || 8 * live < 7 * depth;
      words += divide_up(depth, kWordBits);
    }
  });
  return worthwhile;
}

template <class T>
HWY_INLINE Rows<T> from(Rows<T> rows, std::int64_t row, std::int64_t column) {
  return {rows.data == nullptr ? nullptr : rows.row(row) + column, rows.stride};
}

// Such that the next panel has arrived by the end of this one.
HWY_INLINE std::int64_t prefetch_step(std::int64_t rows, bool skips) {
  if (rows <= kMaxTileRows) return skips ? 0 : kCacheLine;
  constexpr std::int32_t kBytesPerTile = kTileVectors * kLanes * 4 * kMaxTileRows;
  return std::min<std::int64_t>(kCacheLine,
                                (skips ? 2 : 1) * kBytesPerTile / static_cast<std::int32_t>(rows));
}

void multiply_rows(const Product& product, std::int64_t row, std::int64_t rows) {
  const bool packed = product.b.stride == Product::kPacked;
  const std::int64_t words = divide_up(product.depth, kWordBits);
  std::uint64_t live[kMaxLiveWords];
  const bool skips = product.may_skip_zeros && packed && product.a.column_stride == 1 &&
                     divide_up(rows, kTileRows) * words <= kMaxLiveWords &&
                     mark_live(product.a.from(row, 0), rows, product.depth, live);
  const TileTable& tiles = product.in_pairs ? kPairTiles : (skips ? kSkippingTiles : kFullTiles);
  Panel panel;
  panel.ahead_step = packed ? prefetch_step(rows, skips) : 0;
  std::int64_t begin = 0;
  do {
    const std::int64_t end = product.depth - begin < 2 * kBlockDepth ? product.depth : begin + kBlockDepth;
    const bool last = end == product.depth;
    panel.rectify = last && product.rectify;
    panel.may_skip_zeros = last && product.may_skip_zeros;
    for (std::int64_t column = 0; column < product.columns; column += panel.columns) {
      const std::int64_t vectors = panel_vectors(product.columns - column), width = vectors * kLanes;
      panel.columns = std::min(width, product.columns - column);
      // Chains pause in the result between blocks of depth, so only whole vectors can be cut.
      if (panel.columns < width && !last) break;
      const std::int64_t first = panel.columns < width ? 0 : begin;
      panel.depth = end - first;
      panel.a = product.a.from(row, first);
      panel.b = packed ? Rows<const float>{product.b.data + column * product.depth + first * width, width}
                       : from(product.b, first, column);
      panel.live = {live + first / kWordBits, words};
      panel.result = from(product.result, row, column);
      panel.start = first == 0 ? from(product.start, row, column)
                               : Rows<const float>{panel.result.data, panel.result.stride};
      panel.addend = last ? from(product.addend, row, column) : Rows<const float>{};
      // After the last panel come the weights of the next layer.
      const std::int64_t next = column + width < product.columns
                                    ? (column + width) * product.depth + first * width
                                : last ? (column + width) * product.depth
                                       : end * kTileVectors * kLanes;
      panel.ahead = reinterpret_cast<std::uintptr_t>(product.b.data) + (packed ? next * sizeof(float) : 0);
      const auto* by_rows = &tiles[(vectors - 1) * kMaxTileRows];
      cut_rows(rows, tile_rows(vectors, skips),
               [&](std::int64_t height, std::int64_t top, std::int64_t bottom)
                   KAON_LAMBDA { by_rows[height - 1](panel, top, bottom); });
    }
    begin = end;
  } while (begin < product.depth);
}

HWY_NOINLINE void multiply_blocks(const Product& product) {
  constexpr std::int64_t kRowUnit = 24, kMostRows = 1536;
  if (product.rows <= 0) return;
  if (product.rows * product.depth <= kBlockElements && product.rows <= kMostRows) {
    multiply_rows(product, 0, product.rows);
    return;
  }
  const std::int64_t most = std::clamp(kBlockElements / (product.depth + 1), 8 * kRowUnit, kMostRows);
  const std::int64_t block = round_up(even_part(product.rows, most), kRowUnit);
  for (std::int64_t row = 0; row < product.rows; row += block) {
    multiply_rows(product, row, std::min(block, product.rows - row));
  }
}

void multiply(const Product& product) {
  const bool is_one_vector = product.rows == 1 && product.columns > 0 && product.columns <= kLanes;
  if (!is_one_vector || product.b.stride != Product::kPacked || product.in_pairs || product.may_skip_zeros) {
    multiply_blocks(product);
    return;
  }
  // This is over sooner than it could be cut into panels.
  Panel panel{product};
  panel.b.stride = kLanes;
  Tile<1, 1> tile;
  tile.begin(panel, 0);
  tile.accumulate(panel, 0);
  tile.finish(panel, 0);
}

void pack(Matrix<const float> b, std::int64_t depth, std::int64_t columns, float* packed) {
  for (std::int64_t column = 0; column < columns;) {
    const std::int64_t width = panel_vectors(columns - column) * kLanes;
    const Matrix<float> panel{packed + column * depth, width, 1};
    if (columns - column < width) {
      for (std::int64_t k = 0; k < depth; ++k) store(hn::Zero(kFloats), panel.row(k) + width - kLanes);
    }
    move_kernels().copy(b.from(0, column), panel, depth, std::min(width, columns - column));
    column += width;
  }
}

bool is_finite(const float* packed, std::int64_t depth, std::int64_t columns) {
  auto largest = hn::Zero(kInts);
  for (std::int64_t i = 0; i < depth * round_up(columns, kLanes); i += kLanes) {
    largest = hn::Max(largest, hn::BitCast(kInts, hn::Abs(load(packed + i))));
  }
  return hn::AllTrue(kFloats, hn::IsFinite(hn::BitCast(kFloats, largest)));
}

}  // namespace

const MatMulKernels& matmul_kernels() {
  static constexpr MatMulKernels kKernels{pack, is_finite, multiply};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
