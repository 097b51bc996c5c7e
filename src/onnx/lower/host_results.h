// How lowerings declare the results of host operations.
#pragma once

#include "graph/builder.h"
#include "host/operations.h"

namespace kaon::onnx {

// Working memory is a result that no node reads, so the plan needs no size for it.
inline graph::Builder::HostResult scratch_result() { return {DataType::UInt8, {graph::Dim(0)}}; }

inline graph::Builder::HostResult result_of_shape(DataType type, const graph::Dims& shape) {
  return {type, {shape.begin(), shape.end()}};
}

}  // namespace kaon::onnx
