#pragma once

#include <cstdint>
#include <vector>

#include "graph/ops.h"

namespace kaon::plan {

// A strided view of a constant, which a back end turns into its own layout once.
struct Weights {
  graph::TensorPointer tensor;
  std::int64_t offset;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;

  template <class T>
  const T* data() const {
    return static_cast<const T*>(tensor->data()) + offset;
  }
};

}  // namespace kaon::plan
