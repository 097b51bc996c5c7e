// Small edits of shapes and of orders of axes.
#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "graph/dim.h"

namespace kaon::graph {

// `shape` with its axes in [first, last) replaced by `middle`.
inline Dims splice(const Dims& shape, std::size_t first, std::size_t last, std::span<const Dim> middle) {
  Dims result;
  result.reserve(shape.size() - (last - first) + middle.size());
  for (const auto part : {std::span(shape).first(first), middle, std::span(shape).subspan(last)}) {
    result.insert(result.end(), part.begin(), part.end());
  }
  return result;
}

// `shape` with its axes in [first, last) made one.
inline Dims merge_axes(const Dims& shape, std::size_t first, std::size_t last) {
  return splice(shape, first, last, Dims{product(std::span(shape).subspan(first, last - first))});
}

inline std::vector<int> identity_order(int rank) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// The transposition that undoes `order`.
inline std::vector<int> inverse_order(const std::vector<int>& order) {
  std::vector<int> inverse(order.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) inverse[order[axis]] = static_cast<int>(axis);
  return inverse;
}

}  // namespace kaon::graph
