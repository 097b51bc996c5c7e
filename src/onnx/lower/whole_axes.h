// PyTorch writes y[:, :, i, j] = v as a ScatterND whose first coordinates just count along an axis each.
// Seeing through that lets whole rows move at once.
#pragma once

#include <optional>
#include <vector>

#include "onnx/lower/common.h"

namespace kaon::onnx {

// With the data's axes in `data_order` and the updates' in `update_order`, `indices` is a plain list of
// tuples that address the data's first axes.
struct ShorterTuples {
  Value indices;
  std::vector<int> data_order;
  std::vector<int> update_order;
};

// Nothing unless some coordinates, but not all, count through an axis of the data.
std::optional<ShorterTuples> without_whole_axes(Builder& b, Value data, Value indices);

// What `x` repeats, looking through a transposed broadcast too.
Value repeated_part(Builder& b, Value x);

}  // namespace kaon::onnx
