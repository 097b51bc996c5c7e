// Products and convolutions of 8-bit codes. Sums are exact in int32 on every instruction set.
//
// The inner loops see the input as unsigned and the weights as signed, without their zeros, which
//   sum (x - x0)(w - w0) = sum x w - x0 sum w - w0 sum (x - x0)
// puts back afterwards.
#pragma once

#include <array>
#include <cstdint>

#include "kaon/data_type.h"
#include "kernels/dispatch.h"
#include "kernels/matrix.h"
#include "kernels/window.h"

namespace kaon::kernels {

struct IntegerShape {
  std::int64_t taps;
  std::int64_t groups;
  std::int64_t channels;  // of a group, as are the columns
  std::int64_t columns;

  std::int64_t depth() const { return taps * channels; }
  bool is_depthwise() const { return groups > 1 && channels == 1 && columns == 1; }
};

// Weights [taps, channels, groups * columns], with a zero and a start for each column.
struct IntegerWeights {
  const std::uint8_t* codes;
  bool is_signed;
  std::array<std::int64_t, 3> strides;
  Rows<const std::int32_t> zeros;
  Rows<const std::int32_t> starts;
};

// Each vector has an element for each column, and may be read a SIMD vector past its end.
struct PackedIntegers {
  const std::int32_t* words;  // each with the weights of consecutive depths
  const std::int32_t* starts;
  const std::int32_t* sums;
  const std::int32_t* zeros;  // null if there is nothing to put back
};

// sum = start + the products. An int32 result is that; a float32 one is sum * scale + shift, then max(., 0)
// if `rectify`; an 8-bit one is that float, rounded to even, plus `result_zero`, saturated.
struct IntegerProduct {
  IntegerShape shape;
  PackedIntegers weights;
  bool x_is_signed;
  DataType result_type;
  bool rectify;
  std::int32_t result_zero;

  Window window{};
  Span rows{};  // of output pixels
  Rows<const std::uint8_t> x{};
  std::int32_t x_zero = 0;
  Rows<const float> scale{};  // a row for each column; the stride is 0 or 1
  Rows<const float> shift{};
  Rows<void> result{};  // from the first of `rows`
};

struct IntegerKernels {
  // The weights of a group lie in panels [words, columns] of this many vectors, of which the last may be
  // narrower.
  std::int64_t lanes;
  std::int64_t panel_vectors;
  std::int64_t word_depth;  // 4 weights of 8 bits, or 2 of 16
  std::int64_t (*scratch_bytes)(const IntegerProduct& product);
  void (*multiply)(const IntegerProduct& product, std::uint8_t* scratch);
};

KAON_DISPATCH(IntegerKernels, integer_kernels)

// In int32 elements.
std::int64_t packed_size(const IntegerKernels& kernels, const IntegerShape& shape);
PackedIntegers pack(const IntegerKernels& kernels, const IntegerShape& shape, const IntegerWeights& weights,
                    std::int32_t* packed);

}  // namespace kaon::kernels
