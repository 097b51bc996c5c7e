#pragma once

#include <cstdint>
#include <span>

#include "kaon/session.h"

namespace kaon::host {

using Inputs = std::span<const TensorView>;

template <class T>
T* allocate(OutputAllocator& results, std::size_t index, const Shape& shape) {
  return static_cast<T*>(results.allocate(index, data_type_of<T>(), shape));
}

inline void* allocate_scratch(OutputAllocator& results, std::size_t index, std::int64_t bytes) {
  return allocate<std::uint8_t>(results, index, {bytes});
}

}  // namespace kaon::host
