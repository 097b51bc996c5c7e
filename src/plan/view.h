// Where a tensor's elements lie in a buffer. Offsets and strides count elements.
#pragma once

#include <optional>
#include <vector>

#include "graph/shapes.h"

namespace kaon::plan {

using graph::Dim;
using graph::Dims;

struct View {
  int buffer = -1;
  Dim offset;
  Dims shape;
  Dims strides;

  static View dense(int buffer, Dims shape);

  int rank() const { return static_cast<int>(shape.size()); }
  int last_symbol() const;
  // Whether elements along the last axis are adjacent.
  bool has_dense_rows() const { return shape.empty() || shape.back() == 1 || strides.back() == 1; }
  bool is_dense() const;
  bool same_elements(const View& other) const;

  // Fails if the elements would have to move.
  std::optional<View> reshaped(const Dims& new_shape) const;
  View transposed(const std::vector<int>& order) const;
  View sliced(int axis, const Dim& start, const Dim& count, std::int64_t step = 1) const;
  // An axis that differs from the new one is 1, or may turn out to be.
  View broadcast(const Dims& new_shape) const;
  // With new axes before `axis`, along which the elements repeat.
  View repeated(int axis, std::span<const Dim> sizes) const;
};

}  // namespace kaon::plan
