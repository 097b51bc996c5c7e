// The product is cut into panels of columns, and each panel into tiles of rows that stay in registers.
#include "kernels/matmul.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/move.h"
#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

// 6 x 4 sums, 4 vectors of b and one of a take 29 of 32 registers; 6 x 2 take 15 of AVX2's 16.
// Narrower panels need more rows to hide the latency of the chains; past 8, row pointers would spill.
constexpr int kMaxRows = 8;
constexpr int tile_rows(std::int64_t vectors) { return vectors == kTileVectors ? 6 : kMaxRows; }

// A block of a and a panel of b this large stay in L2 together.
constexpr std::int64_t kBlockDepth = 1024;
constexpr std::int64_t kBlockElements = 96 * kBlockDepth;
constexpr std::int64_t kCacheLine = 64;

// The vectors in the next panel. Five left go as 3 + 2, since a panel of one is bound by loads.
constexpr std::int64_t panel_vectors(std::int64_t columns_left) {
  const std::int64_t left = divide_up(columns_left, kLanes);
  return kTileVectors > 2 && left == kTileVectors + 1 ? kTileVectors - 1 : std::min(left, kTileVectors);
}

// One panel's share of a product; `columns` is its own width.
struct Panel : Product {
  // The panel that comes next is fetched while this one is used: one step for each turn of the inner loop.
  std::uintptr_t ahead = 0;
  std::int64_t ahead_step = 0;
};

template <int kRows, int kVectors>
struct Tile {
  Vector sums[kRows][kVectors];

  HWY_INLINE void begin(const Panel& panel, std::int64_t first_row) {
    if (panel.start.data == nullptr) {
      KAON_UNROLL for (int r = 0; r < kRows; ++r) {
        KAON_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(kFloats);
      }
      return;
    }
    const float* start = panel.start.row(first_row);
    KAON_UNROLL for (int r = 0; r < kRows; ++r, start += panel.start.stride) {
      KAON_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = load(start + v * kLanes);
    }
  }

  HWY_INLINE void accumulate(Panel& panel, std::int64_t first_row) {
    const float* a = panel.a.row(first_row);
    const float* b = panel.b.data;
    const std::int64_t row_stride = panel.a.row_stride, a_step = panel.a.column_stride,
                       b_step = panel.b.stride;
    const std::int64_t ahead_step = panel.ahead_step;
    std::uintptr_t ahead = panel.ahead;
    for (std::int64_t left = panel.depth; left > 0; --left, a += a_step, b += b_step) {
      if constexpr (kVectors == kTileVectors) {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);  // NOLINT(performance-no-int-to-ptr)
        ahead += ahead_step;
      }
      Vector weights[kVectors];
      KAON_UNROLL for (int v = 0; v < kVectors; ++v) weights[v] = load(b + v * kLanes);
      KAON_UNROLL for (int r = 0; r < kRows; ++r) {
        const Vector factor = splat(a[r * row_stride]);
        KAON_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = fma(factor, weights[v], sums[r][v]);
      }
    }
    panel.ahead = ahead;
  }

  HWY_INLINE void finish(const Panel& panel, std::int64_t first_row) {
    constexpr int kLast = kVectors - 1;
    const std::int64_t last_lanes = panel.columns - kLast * kLanes;
    if (panel.addend.data != nullptr) {
      const float* addend = panel.addend.row(first_row);
      KAON_UNROLL for (int r = 0; r < kRows; ++r, addend += panel.addend.stride) {
        KAON_UNROLL for (int v = 0; v < kLast; ++v) sums[r][v] =
            hn::Add(sums[r][v], load(addend + v * kLanes));
        sums[r][kLast] = hn::Add(sums[r][kLast], load(addend + kLast * kLanes, last_lanes));
      }
    }
    if (panel.rectify) {
      KAON_UNROLL for (int r = 0; r < kRows; ++r) {
        KAON_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = at_least(sums[r][v], hn::Zero(kFloats));
      }
    }
    float* result = panel.result.row(first_row);
    const std::int64_t stride = panel.result.stride;
    KAON_UNROLL for (int r = 0; r < kRows; ++r, result += stride) {
      KAON_UNROLL for (int v = 0; v < kLast; ++v) store(sums[r][v], result + v * kLanes);
      if (last_lanes == kLanes) {
        store(sums[r][kLast], result + kLast * kLanes);
      } else {
        store(sums[r][kLast], result + kLast * kLanes, last_lanes);
      }
    }
  }
};

template <int kRows, int kVectors>
void run_tiles(Panel& panel, std::int64_t first_row, std::int64_t end_row) {
  for (std::int64_t row = first_row; row < end_row; row += kRows) {
    Tile<kRows, kVectors> tile;
    tile.begin(panel, row);
    tile.accumulate(panel, row);
    tile.finish(panel, row);
  }
}

using RunTiles = void (*)(Panel&, std::int64_t, std::int64_t);

template <int... kIndex>
constexpr std::array<RunTiles, sizeof...(kIndex)> tile_table(std::integer_sequence<int, kIndex...> /*all*/) {
  return {
      run_tiles<std::min(kIndex % kMaxRows + 1, tile_rows(kIndex / kMaxRows + 1)), kIndex / kMaxRows + 1>...};
}
constexpr auto kTiles = tile_table(std::make_integer_sequence<int, kMaxRows * kTileVectors>());

HWY_INLINE void run_panel(Panel& panel, std::int64_t vectors) {
  const RunTiles* by_rows = &kTiles[(vectors - 1) * kMaxRows];
  const std::int64_t height = tile_rows(vectors), rows = panel.rows;
  if (rows <= height) {
    by_rows[rows - 1](panel, 0, rows);
    return;
  }
  const std::int64_t odd = vectors == kTileVectors ? rows % tile_rows(kTileVectors) : rows % kMaxRows;
  // A very short last tile would wait on its chains, so it shares the rows of the one before.
  const std::int64_t tail = odd > 0 && odd < height / 2 ? odd + height : odd;
  by_rows[height - 1](panel, 0, rows - tail);
  const std::int64_t last = tail > height ? tail / 2 : tail;
  if (tail > last) by_rows[tail - last - 1](panel, rows - tail, rows - last);
  if (last > 0) by_rows[last - 1](panel, rows - last, rows);
}

template <class T>
HWY_INLINE Rows<T> from(Rows<T> rows, std::int64_t row, std::int64_t column) {
  return {rows.data == nullptr ? nullptr : rows.row(row) + column, rows.stride};
}

void multiply_rows(const Product& product, std::int64_t row, std::int64_t rows) {
  const bool packed = product.b.stride == Product::kPacked;
  const std::int64_t ahead_step = packed && rows > kMaxRows
                                      ? std::min(kCacheLine, kTileVectors * kLanes * 4 * kMaxRows / rows)
                                      : (packed ? kCacheLine : 0);
  Panel panel;
  panel.rows = rows;
  panel.ahead_step = ahead_step;
  for (std::int64_t column = 0; column < product.columns; column += panel.columns) {
    const std::int64_t vectors = panel_vectors(product.columns - column), width = vectors * kLanes;
    panel.columns = std::min(width, product.columns - column);
    panel.b = packed ? Rows<const float>{product.b.data + column * product.depth, width}
                     : from(product.b, 0, column);
    panel.start = from(product.start, row, column);
    panel.result = from(product.result, row, column);
    // Chains pause in the result between blocks of depth, so only whole vectors can be cut.
    const std::int64_t block_depth = panel.columns == width ? kBlockDepth : product.depth;
    std::int64_t done = 0;
    do {
      panel.depth = product.depth - done < 2 * block_depth ? product.depth - done : block_depth;
      panel.a = product.a.from(row, done);
      done += panel.depth;
      const bool last = done == product.depth;
      panel.addend = last ? from(product.addend, row, column) : Rows<const float>{};
      panel.rectify = last && product.rectify;
      const float* next = panel.b.row(panel.depth);
      panel.ahead = reinterpret_cast<std::uintptr_t>(next);
      run_panel(panel, vectors);
      panel.b.data = next;
      panel.start = {panel.result.data, panel.result.stride};
    } while (done < product.depth);
  }
}

void multiply(const Product& product) {
  constexpr std::int64_t kRowUnit = 24;
  if (product.rows <= 0) return;
  if (product.rows * product.depth <= kBlockElements) {
    multiply_rows(product, 0, product.rows);
    return;
  }
  const std::int64_t most = std::max(6 * kRowUnit, kBlockElements / product.depth);
  const std::int64_t block = round_up(divide_up(product.rows, divide_up(product.rows, most)), kRowUnit);
  for (std::int64_t row = 0; row < product.rows; row += block) {
    multiply_rows(product, row, std::min(block, product.rows - row));
  }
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

}  // namespace

const MatMulKernels& matmul_kernels() {
  static constexpr MatMulKernels kKernels{pack, multiply};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
