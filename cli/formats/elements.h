// Tensor elements from one type to another.
#pragma once

#include <cstddef>
#include <type_traits>

#include "kaon/elements.h"
#include "kaon/tensor.h"

namespace kaon::cli {

inline bool is_integer(DataType type) {
  return visit_type(type, []<class T>(T) { return std::is_integral_v<T>; });
}

// Writes the elements of `source` as `type`. Floats are rounded to the nearest value of a float type;
// it throws if one overflows, or if any other conversion changes a value.
void convert_elements(const TensorView& source, DataType type, void* destination);

// `tensor` itself if it has the type already.
Tensor converted(Tensor tensor, DataType type);

}  // namespace kaon::cli
