#include "kernels/pairs.h"

#include <algorithm>

#include "kernels/move.h"
#include "kernels/simd/matmul_tile.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

// To nearest, ties away from zero, which takes one addition. It could carry a NaN's payload into its sign.
HWY_INLINE Vector pair_of(Vector first, Vector second) {
  const hn::RebindToUnsigned<Floats> words;
  const auto rounded = [&](Vector x) KAON_LAMBDA {
    const auto bits = hn::BitCast(words, x);
    return hn::MaskedAddOr(bits, hn::RebindMask(words, hn::Eq(x, x)), bits, hn::Set(words, 0x8000));
  };
  return hn::BitCast(
      kFloats, hn::OrAnd(hn::ShiftRight<16>(rounded(first)), rounded(second), hn::Set(words, 0xFFFF0000)));
}

void from_rows(Matrix<const float> source, std::int64_t rows, std::int64_t depth, float* pairs) {
  if (source.column_stride != 1) {
    move_kernels().copy(source, {pairs, depth, 1}, rows, depth);
    source = {pairs, depth, 1};
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t k = 0; k < depth; k += 2 * kLanes) {
      const std::int64_t count = std::min(2 * kLanes, depth - k);
      const Vector low = load(source.row(row) + k, std::min(count, kLanes));
      const Vector high = count > kLanes ? load(source.row(row) + k + kLanes, count - kLanes) : splat(0);
#if HWY_TARGET == HWY_SCALAR
      const Vector joined = pair_of(low, high);
#else
      const Vector joined = pair_of(hn::ConcatEven(kFloats, high, low), hn::ConcatOdd(kFloats, high, low));
#endif
      store(joined, pairs + row * pair_count(depth) + k / 2, pair_count(count));
    }
  }
}

void from_columns(Rows<float> matrix, std::int64_t depth, std::int64_t columns) {
  for (std::int64_t k = 0; k < depth; k += 2) {
    for (std::int64_t column = 0; column < columns; column += kLanes) {
      const Vector second = k + 1 < depth ? load(matrix.row(k + 1) + column) : splat(0);
      store(pair_of(load(matrix.row(k) + column), second), matrix.row(k / 2) + column);
    }
  }
}

void multiply(const Product& whole, float* scratch) {
  Product part = whole;
  part.depth = pair_count(whole.depth);
  part.a = {scratch, part.depth, 1};
  for (std::int64_t row = 0; row < whole.rows; row += kPairRows) {
    part.rows = std::min(kPairRows, whole.rows - row);
    from_rows(whole.a.from(row, 0), part.rows, whole.depth, scratch);
    if (whole.start.data != nullptr) part.start.data = whole.start.row(row);
    if (whole.addend.data != nullptr) part.addend.data = whole.addend.row(row);
    part.result.data = whole.result.row(row);
    matmul_kernels().multiply(part);
  }
}

bool is_available() {
#if HWY_TARGET == HWY_AVX3
  return __builtin_cpu_supports("avx512bf16");
#else
  return kHasPairs;
#endif
}

}  // namespace

const TileTable kPairTiles = make_tile_table<kHasPairs ? Terms::Pairs : Terms::None>();

const PairKernels& pair_kernels() {
  static const PairKernels kernels{is_available(), from_rows, from_columns, multiply};
  return kernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
