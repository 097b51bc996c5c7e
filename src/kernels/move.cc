#include "kernels/move.h"

#include <cstring>

namespace kaon::kernels {
namespace {

template <std::int64_t kSize>
void copy_elements(Matrix<const void> source, Matrix<void> target, std::int64_t rows, std::int64_t columns) {
  const bool adjacent = source.column_stride == 1 && target.column_stride == 1 && columns * kSize >= 32;
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto* from = static_cast<const std::byte*>(source.data) + row * source.row_stride * kSize;
    auto* to = static_cast<std::byte*>(target.data) + row * target.row_stride * kSize;
    if (adjacent) {
      std::memcpy(to, from, columns * kSize);
      continue;
    }
    for (std::int64_t column = 0; column < columns; ++column) {
      std::memcpy(to + column * target.column_stride * kSize, from + column * source.column_stride * kSize,
                  kSize);
    }
  }
}

template <std::int64_t kSize>
std::int64_t gather_elements(Rows<const void> table, std::int64_t table_step, const Indices& indices,
                             Rows<void> result, std::int64_t columns) {
  for (std::int64_t i = 0; i < indices.count; ++i) {
    const std::int64_t position = indices[i];
    if (!indices.holds(position)) return i;
    const auto* from =
        static_cast<const std::byte*>(table.data) + (position * table.stride + i * table_step) * kSize;
    auto* to = static_cast<std::byte*>(result.data) + i * result.stride * kSize;
    if (columns == 1) {
      std::memcpy(to, from, kSize);
    } else {
      std::memcpy(to, from, columns * kSize);
    }
  }
  return indices.count;
}

}  // namespace

void copy(const MoveKernels& kernels, std::size_t element_size, Matrix<const void> source,
          Matrix<void> target, std::int64_t rows, std::int64_t columns) {
  switch (element_size) {
    case 1: copy_elements<1>(source, target, rows, columns); break;
    case 2: copy_elements<2>(source, target, rows, columns); break;
    case 8: copy_elements<8>(source, target, rows, columns); break;
    default:
      kernels.copy({static_cast<const float*>(source.data), source.row_stride, source.column_stride},
                   {static_cast<float*>(target.data), target.row_stride, target.column_stride}, rows,
                   columns);
  }
}

std::int64_t gather(const MoveKernels& kernels, std::size_t element_size, Rows<const void> table,
                    std::int64_t table_step, const Indices& indices, Rows<void> result,
                    std::int64_t columns) {
  if (element_size == 1) return gather_elements<1>(table, table_step, indices, result, columns);
  if (element_size == 2) return gather_elements<2>(table, table_step, indices, result, columns);
  if (element_size == 8) return gather_elements<8>(table, table_step, indices, result, columns);
  if (columns == 1) return gather_elements<4>(table, table_step, indices, result, columns);
  return kernels.gather({static_cast<const float*>(table.data), table.stride}, table_step, indices,
                        {static_cast<float*>(result.data), result.stride}, columns);
}

}  // namespace kaon::kernels
