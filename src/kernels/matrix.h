#pragma once

#include <cstdint>

namespace kaon::kernels {

// Elements laid out on two axes. Strides count elements, and may be zero or negative.
template <class T>
struct Matrix {
  T* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;

  T* row(std::int64_t index) const { return data + index * row_stride; }
  Matrix from(std::int64_t first_row, std::int64_t first_column) const {
    return {row(first_row) + first_column * column_stride, row_stride, column_stride};
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
};

// Rows whose elements are adjacent.
template <class T>
struct Rows {
  T* data = nullptr;
  std::int64_t stride = 0;

  T* row(std::int64_t index) const { return data + index * stride; }
};

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t unit) { return (value + unit - 1) / unit; }
constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return divide_up(value, unit) * unit;
}
// The size of the fewest equal parts of at most `most`. `count` is positive.
constexpr std::int64_t even_part(std::int64_t count, std::int64_t most) {
  return divide_up(count, divide_up(count, most));
}

}  // namespace kaon::kernels
