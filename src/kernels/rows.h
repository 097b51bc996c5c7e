// float32 kernels that look along an axis. Along adjacent elements they combine in 16 virtual lanes and then
// by a fixed tree; across rows, in order.
#pragma once

#include <cstdint>

#include "base/scalar_op.h"
#include "kernels/dispatch.h"
#include "kernels/matmul.h"

namespace kaon::kernels {

struct Normalization {
  float epsilon;
  bool centered;
  const float* scale;  // both or neither
  const float* shift;
  bool rectify;
};

struct RowKernels {
  void (*normalize)(const Normalization& how, Rows<const float> x, Rows<float> result, std::int64_t rows,
                    std::int64_t columns);
  void (*softmax)(UndefinedRow undefined_row, Rows<const float> x, Rows<float> result, std::int64_t rows,
                  std::int64_t columns);
  // One result for each row.
  void (*reduce_rows)(Combine combine, Rows<const float> x, Rows<float> result, std::int64_t rows,
                      std::int64_t columns);
  // One result for each column.
  void (*reduce_columns)(Combine combine, Rows<const float> x, float* result, std::int64_t rows,
                         std::int64_t columns);
  // A product of few columns, each a sum along a row of `a`. Here `b` is transposed and `start` is a bias.
  void (*multiply_narrow)(const Product& product);
};

KAON_DISPATCH(RowKernels, row_kernels)

}  // namespace kaon::kernels
