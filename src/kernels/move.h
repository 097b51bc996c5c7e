// Kernels that move elements: strided copies, gathers and scatters.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/scalar_op.h"
#include "kernels/dispatch.h"
#include "kernels/matrix.h"

namespace kaon::kernels {

// `count` positions in a table of `size` rows. Negative ones count from the end.
struct Indices {
  const std::int64_t* data;
  std::int64_t stride;
  std::int64_t count;
  std::int64_t size;

  std::int64_t given(std::int64_t i) const { return data[i * stride]; }
  std::int64_t operator[](std::int64_t i) const { return given(i) < 0 ? given(i) + size : given(i); }
  bool holds(std::int64_t position) const {
    return static_cast<std::uint64_t>(position) < static_cast<std::uint64_t>(size);
  }
};

// These take any 4-byte type as float. Those with indices return how many they got through:
// fewer than `count` means that the next one is out of range.
struct MoveKernels {
  void (*copy)(Matrix<const float> source, Matrix<float> target, std::int64_t rows, std::int64_t columns);
  // Row i of the result is row indices[i] of the table, which starts `table_step` further on for each i.
  std::int64_t (*gather)(Rows<const float> table, std::int64_t table_step, const Indices& indices,
                         Rows<float> result, std::int64_t columns);
  // The same plus a row of `addend`, and then max(., 0) if `rectify`.
  std::int64_t (*gather_add)(Rows<const float> table, std::int64_t table_step, const Indices& indices,
                             Rows<const float> addend, bool rectify, Rows<float> result,
                             std::int64_t columns);
  std::int64_t (*scatter)(Combine combine, Rows<const float> updates, const Indices& indices,
                          Rows<float> table, std::int64_t columns);
};

KAON_DISPATCH(MoveKernels, move_kernels)

// The same for elements of 1, 2, 4 or 8 bytes. Strides count elements.
void copy(const MoveKernels& kernels, std::size_t element_size, Matrix<const void> source,
          Matrix<void> target, std::int64_t rows, std::int64_t columns);
std::int64_t gather(const MoveKernels& kernels, std::size_t element_size, Rows<const void> table,
                    std::int64_t table_step, const Indices& indices, Rows<void> result, std::int64_t columns);

}  // namespace kaon::kernels
