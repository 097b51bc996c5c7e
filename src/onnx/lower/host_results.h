// What the host operations of lowerings share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/builder.h"
#include "graph/host_operation.h"

namespace kaon::onnx {

template <class T>
T* allocate(OutputAllocator& results, std::size_t index, const Shape& shape) {
  return static_cast<T*>(results.allocate(index, data_type_of<T>(), shape));
}

// Working memory is a result that no node reads, so the plan needs no size for it.
inline graph::Builder::HostResult scratch_result() { return {DataType::UInt8, {graph::Dim(0)}}; }

inline void* allocate_scratch(OutputAllocator& results, std::size_t index, std::int64_t bytes) {
  return allocate<std::uint8_t>(results, index, {bytes});
}

inline graph::Builder::HostResult result_of_shape(DataType type, const graph::Dims& shape) {
  return {type, {shape.begin(), shape.end()}};
}

}  // namespace kaon::onnx
