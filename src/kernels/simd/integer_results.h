// From the raw sums of an IntegerProduct to its results.
#pragma once

#include <algorithm>

#include "kernels/simd/integer_patches.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

using Sums = hn::Vec<Ints>;
inline constexpr hn::Rebind<std::uint8_t, Ints> kCodes;

// Some rows and columns of the result.
struct RawSums {
  Rows<const std::int32_t> sums;
  const std::int32_t* row_sums;  // of the input less its zero; read only if the weights have zeros
  Span rows;
  Span columns;
};

template <class Result>
void write_results(const IntegerProduct& product, const RawSums& raw) {
  const PackedIntegers& weights = product.weights;
  const std::int64_t rows = raw.rows.size(), stride = product.result.stride;
  const std::int32_t* row_sums = weights.zeros != nullptr ? raw.row_sums : nullptr;
  const bool rectify = product.rectify;
  const int least = (product.result_type == DataType::Int8 ? -128 : 0) - product.result_zero;
  const Vector low = splat(static_cast<float>(rectify ? 0 : least)),
               high = splat(static_cast<float>(least + 255));
  const Sums result_zero = hn::Set(kInts, product.result_zero);
  for (std::int64_t column = raw.columns.begin; column < raw.columns.end; column += kLanes) {
    const std::int64_t count = std::min(kLanes, raw.columns.end - column);
    const auto per_column = [&](Rows<const float> values) KAON_LAMBDA {
      if (std::is_same_v<Result, std::int32_t>) return hn::Zero(kFloats);
      return values.stride == 0 ? splat(*values.data) : load(values.row(column), count);
    };
    const auto put = [count](auto value, auto tag, Result* target) KAON_LAMBDA {
      count == kLanes ? hn::StoreU(value, tag, target)
                      : hn::StoreN(value, tag, target, static_cast<std::size_t>(count));
    };
    const Vector scale = per_column(product.scale), shift = per_column(product.shift);
    const Sums start =
        hn::Sub(hn::LoadU(kInts, weights.starts + column),
                hn::Mul(hn::Set(kInts, unsigned_zero(product)), hn::LoadU(kInts, weights.sums + column)));
    const Sums zeros = row_sums != nullptr ? hn::LoadU(kInts, weights.zeros + column) : hn::Zero(kInts);
    const Rows<const std::int32_t> sums{raw.sums.data + (column - raw.columns.begin), raw.sums.stride};
    Result* target = static_cast<Result*>(product.result.data) + raw.rows.begin * stride + column;
    for (std::int64_t row = 0; row < rows; ++row, target += stride) {
      Sums sum = hn::Add(hn::LoadU(kInts, sums.row(row)), start);
      if (row_sums != nullptr) sum = hn::Sub(sum, hn::Mul(zeros, hn::Set(kInts, row_sums[row])));
      // Rounded twice, as in the model, since the next quantisation magnifies a last bit.
      const Vector real = hn::Add(hn::Mul(hn::ConvertTo(kFloats, sum), scale), shift);
      if constexpr (std::is_same_v<Result, std::int32_t>) {
        put(sum, kInts, target);
      } else if constexpr (std::is_same_v<Result, float>) {
        put(rectify ? at_least(real, low) : real, kFloats, target);
      } else {
        // Adding 1.5 * 2^23 rounds to even, and leaves the integer in the lowest bits.
        const Sums rounded =
            hn::BitCast(kInts, hn::Add(at_most(at_least(low, real), high), splat(0x1.8p23F)));
        put(hn::TruncateTo(kCodes, hn::BitCast(hn::RebindToUnsigned<Ints>(), hn::Add(rounded, result_zero))),
            kCodes, target);
      }
    }
  }
}

HWY_INLINE auto results_writer(DataType type) {
  if (type == DataType::Int32) return &write_results<std::int32_t>;
  return type == DataType::Float32 ? &write_results<float> : &write_results<std::uint8_t>;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
