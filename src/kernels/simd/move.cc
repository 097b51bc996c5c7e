#include "kernels/move.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/simd/simd.h"
#include "kernels/simd/transpose.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

HWY_INLINE void copy_row(const float* source, float* target, std::int64_t columns) {
  std::int64_t column = 0;
  for (; column + kLanes <= columns; column += kLanes) store(load(source + column), target + column);
  if (column < columns) store(load(source + column, columns - column), target + column, columns - column);
}

HWY_INLINE void fill_row(Vector value, float* target, std::int64_t columns) {
  std::int64_t column = 0;
  for (; column + kLanes <= columns; column += kLanes) store(value, target + column);
  if (column < columns) store(value, target + column, columns - column);
}

// The source's columns are adjacent elements, and so are the target's rows.
void copy_transposed(Matrix<const float> source, Matrix<float> target, std::int64_t rows,
                     std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; row += kLanes) {
    const std::int64_t height = std::min(kLanes, rows - row);
    for (std::int64_t column = 0; column < columns; column += kLanes) {
      const std::int64_t width = std::min(kLanes, columns - column);
      const float* from = source.from(row, column).data;
      float* to = target.from(row, column).data;
      Vector square[kLanes];
      if (width == kLanes && height == kLanes) {
        KAON_UNROLL for (std::int64_t i = 0; i < kLanes; ++i) square[i] =
            load(from + i * source.column_stride);
      } else {
        KAON_UNROLL for (std::int64_t i = 0; i < kLanes; ++i) {
          square[i] = i < width ? load(from + i * source.column_stride, height) : hn::Zero(kFloats);
        }
      }
      transpose(square);
      if (width == kLanes && height == kLanes) {
        KAON_UNROLL for (std::int64_t i = 0; i < kLanes; ++i) store(square[i], to + i * target.row_stride);
      } else {
        KAON_UNROLL for (std::int64_t i = 0; i < kLanes; ++i) {
          if (i < height) store(square[i], to + i * target.row_stride, width);
        }
      }
    }
  }
}

void copy(Matrix<const float> source, Matrix<float> target, std::int64_t rows, std::int64_t columns) {
  // Below this many columns or rows, most lanes of a transposed square would be idle.
  constexpr std::int64_t kNarrow = 3;
  if (columns == 1 || (target.column_stride != 1 && rows > 1)) {
    source = source.transposed();
    target = target.transposed();
    std::swap(rows, columns);
  }
  const bool to_rows = target.column_stride == 1;
  if (to_rows && source.column_stride == 1) {
    for (std::int64_t row = 0; row < rows; ++row) copy_row(source.row(row), target.row(row), columns);
  } else if (to_rows && source.column_stride == 0 && columns > 0) {
    for (std::int64_t row = 0; row < rows; ++row) fill_row(splat(*source.row(row)), target.row(row), columns);
  } else if (to_rows && source.row_stride == 1 && std::min(rows, columns) >= kNarrow) {
    copy_transposed(source, target, rows, columns);
  } else {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) {
        std::memcpy(target.from(row, column).data, source.from(row, column).data, sizeof(float));
      }
    }
  }
}

std::int64_t gather(Rows<const float> table, std::int64_t table_step, const Indices& given,
                    Rows<float> result, std::int64_t columns) {
  const Indices indices = given;  // a copy, which the stores cannot alias
  for (std::int64_t i = 0; i < indices.count; ++i) {
    const std::int64_t position = indices[i];
    if (!indices.holds(position)) return i;
    copy_row(table.row(position) + i * table_step, result.row(i), columns);
  }
  return indices.count;
}

std::int64_t scatter_add(Rows<const float> updates, const Indices& given, Rows<float> table,
                         std::int64_t columns) {
  const Indices indices = given;
  for (std::int64_t i = 0; i < indices.count; ++i) {
    const std::int64_t position = indices[i];
    if (!indices.holds(position)) return i;
    const float* update = updates.row(i);
    float* sum = table.row(position);
    std::int64_t column = 0;
    for (; column + kLanes <= columns; column += kLanes) {
      store(hn::Add(load(sum + column), load(update + column)), sum + column);
    }
    const std::int64_t left = columns - column;
    if (left == 1) {
      sum[column] += update[column];
    } else if (left > 0) {
      store(hn::Add(load(sum + column, left), load(update + column, left)), sum + column, left);
    }
  }
  return indices.count;
}

}  // namespace

const MoveKernels& move_kernels() {
  static constexpr MoveKernels kKernels{copy, gather, scatter_add};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
