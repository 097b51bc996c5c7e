#include "kernels/move.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "kernels/simd/fold.h"
#include "kernels/simd/transpose.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

// A last vector that overlaps the one before is quicker than a partial one.
HWY_INLINE void copy_row(const float* source, float* target, std::int64_t columns) {
  if (columns < kLanes) {
    store(load(source, columns), target, columns);
    return;
  }
  const std::int64_t last = columns - kLanes;
  for (std::int64_t column = 0; column < last; column += kLanes)
    store(load(source + column), target + column);
  store(load(source + last), target + last);
}

HWY_INLINE void fill_row(Vector value, float* target, std::int64_t columns) {
  write_row(target, columns,
            [&](std::int64_t /*column*/, std::int64_t /*lanes*/) KAON_LAMBDA { return value; });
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
        KAON_UNROLL
        for (std::int64_t i = 0; i < kLanes; ++i) square[i] = load(from + i * source.column_stride);
      } else {
        KAON_UNROLL
        for (std::int64_t i = 0; i < kLanes; ++i) {
          square[i] = i < width ? load(from + i * source.column_stride, height) : hn::Zero(kFloats);
        }
      }
      transpose(square);
      if (width == kLanes && height == kLanes) {
        KAON_UNROLL
        for (std::int64_t i = 0; i < kLanes; ++i) store(square[i], to + i * target.row_stride);
      } else {
        KAON_UNROLL
        for (std::int64_t i = 0; i < kLanes; ++i) {
          if (i < height) store(square[i], to + i * target.row_stride, width);
        }
      }
    }
  }
}

// Rows of kWidth adjacent elements, one after another, from kWidth planes. There is a vector's worth at
// least.
template <int kWidth>
void interleave(Rows<const float> planes, float* rows, std::int64_t count) {
  for (std::int64_t next = 0; next < count; next += kLanes) {
    const std::int64_t at = std::min(next, count - kLanes);
    const auto plane = [&](int index) KAON_LAMBDA { return load(planes.row(index) + at); };
    if constexpr (kWidth == 2) hn::StoreInterleaved2(plane(0), plane(1), kFloats, rows + 2 * at);
    if constexpr (kWidth == 3) hn::StoreInterleaved3(plane(0), plane(1), plane(2), kFloats, rows + 3 * at);
    if constexpr (kWidth == 4)
      hn::StoreInterleaved4(plane(0), plane(1), plane(2), plane(3), kFloats, rows + 4 * at);
  }
}

template <int kWidth>
void deinterleave(const float* rows, Rows<float> planes, std::int64_t count) {
  for (std::int64_t next = 0; next < count; next += kLanes) {
    const std::int64_t at = std::min(next, count - kLanes);
    Vector v[kWidth];
    if constexpr (kWidth == 2) hn::LoadInterleaved2(kFloats, rows + 2 * at, v[0], v[1]);
    if constexpr (kWidth == 3) hn::LoadInterleaved3(kFloats, rows + 3 * at, v[0], v[1], v[2]);
    if constexpr (kWidth == 4) hn::LoadInterleaved4(kFloats, rows + 4 * at, v[0], v[1], v[2], v[3]);
    KAON_UNROLL
    for (int index = 0; index < kWidth; ++index) store(v[index], planes.row(index) + at);
  }
}

constexpr std::array kInterleave{interleave<2>, interleave<3>, interleave<4>};
constexpr std::array kDeinterleave{deinterleave<2>, deinterleave<3>, deinterleave<4>};

bool is_interleaved(std::int64_t width, std::int64_t stride, std::int64_t count) {
  return width >= 2 && width <= 4 && stride == width && count >= kLanes;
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
  } else if (to_rows && source.row_stride == 1 && is_interleaved(columns, target.row_stride, rows)) {
    kInterleave[columns - 2]({source.data, source.column_stride}, target.data, rows);
  } else if (to_rows && source.row_stride == 1 && is_interleaved(rows, source.column_stride, columns)) {
    kDeinterleave[rows - 2](source.data, {target.data, target.row_stride}, columns);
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

// Calls `use(i, row)` with the table's row for each index, until one is out of range. Rows of a table that is
// too large for L1 are fetched some indices ahead.
template <class T, class Use>
HWY_INLINE std::int64_t visit_rows(Rows<T> table, std::int64_t table_step, const Indices indices,
                                   std::int64_t columns, const Use& use) {
  constexpr std::int64_t kAhead = 4, kLine = 16, kSmallTable = 1 << 15;
  const bool fetches = indices.size * columns > kSmallTable && columns <= 16 * kLine;
  for (std::int64_t i = 0; i < indices.count; ++i) {
    const std::int64_t position = indices[i];
    if (!indices.holds(position)) return i;
    if (fetches && i + kAhead < indices.count && indices.holds(indices[i + kAhead])) {
      const T* later = table.row(indices[i + kAhead]);
      for (std::int64_t column = 0; column < columns; column += kLine) __builtin_prefetch(later + column);
    }
    use(i, table.row(position) + i * table_step);
  }
  return indices.count;
}

std::int64_t gather(Rows<const float> table, std::int64_t table_step, const Indices& indices,
                    Rows<float> result, std::int64_t columns) {
  return visit_rows(table, table_step, indices, columns, [&](std::int64_t i, const float* row) KAON_LAMBDA {
    copy_row(row, result.row(i), columns);
  });
}

std::int64_t gather_add(Rows<const float> table, std::int64_t table_step, const Indices& indices,
                        Rows<const float> addend, bool rectify, Rows<float> result, std::int64_t columns) {
  const Vector least = splat(rectify ? 0 : -std::numeric_limits<float>::infinity());
  return visit_rows(table, table_step, indices, columns, [&](std::int64_t i, const float* row) KAON_LAMBDA {
    const float* added = addend.row(i);
    write_row(result.row(i), columns, [&](std::int64_t column, std::int64_t lanes) KAON_LAMBDA {
      return at_least(hn::Add(load(row + column, lanes), load(added + column, lanes)), least);
    });
  });
}

template <Combine kCombine>
std::int64_t scatter_by(Rows<const float> updates, const Indices& indices, Rows<float> table,
                        std::int64_t columns) {
  const auto updated = [](Vector old, Vector update) KAON_LAMBDA {
    return kCombine == Combine::Assign ? update : combine<kCombine>(old, update);
  };
  // A masked store is not forwarded to the next load of its neighbourhood, and a plain one is.
  if (columns == 1) {
    return visit_rows(table, 0, indices, 1, [&](std::int64_t i, float* element) KAON_LAMBDA {
      *element = hn::GetLane(updated(splat(*element), splat(*updates.row(i))));
    });
  }
  return visit_rows(table, 0, indices, columns, [&](std::int64_t i, float* row) KAON_LAMBDA {
    const float* update = updates.row(i);
    write_row(row, columns, [&](std::int64_t column, std::int64_t lanes) KAON_LAMBDA {
      return updated(load(row + column, lanes), load(update + column, lanes));
    });
  });
}

std::int64_t scatter(Combine how, Rows<const float> updates, const Indices& indices, Rows<float> table,
                     std::int64_t columns) {
  using enum Combine;
  constexpr std::array kByCombine{scatter_by<Assign>, scatter_by<Sum>, scatter_by<Product>, scatter_by<Min>,
                                  scatter_by<Max>};
  return kByCombine[static_cast<std::size_t>(how)](updates, indices, table, columns);
}

}  // namespace

const MoveKernels& move_kernels() {
  static constexpr MoveKernels kKernels{copy, gather, gather_add, scatter};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
