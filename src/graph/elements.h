// The elements of integer and bool tensors, as sizes.
#pragma once

#include <cstdint>
#include <optional>

#include "graph/dim.h"
#include "kaon/tensor.h"

namespace kaon::graph {

// Tensors of up to this many elements are followed element by element, and compared by value.
inline constexpr std::int64_t kSmallTensor = 64;

inline bool is_small(const Tensor& tensor) { return tensor.shape().element_count() <= kSmallTensor; }
// Whether the shape is constant, too.
bool is_small(const Dims& shape);

// `dims` are constants.
Shape constant_shape(const Dims& dims);

// The values of an integer or bool type, as far as int64 reaches.
Interval limits_of(DataType type);

// Nothing for floats, or if an element is beyond int64.
std::optional<Dims> elements_of(const Tensor& tensor);
// `elements` are constants that `type` can hold.
Tensor tensor_of(const Dims& elements, const Dims& shape, DataType type);

}  // namespace kaon::graph
