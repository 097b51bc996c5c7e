#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kaon/session.h"
#include "ort/api.h"

struct OrtTensorTypeAndShapeInfo {
  ONNXTensorElementDataType element = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  std::vector<std::int64_t> sizes;  // -1 where a call chooses
  std::vector<std::string> names;   // may be shorter
};

// The only sequences are those of classifiers: of maps, to floats.
struct OrtMapTypeInfo {
  ONNXTensorElementDataType key = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
};
struct OrtSequenceTypeInfo {
  OrtMapTypeInfo map;
};

struct OrtTypeInfo {
  ONNXType kind = ONNX_TYPE_TENSOR;
  OrtTensorTypeAndShapeInfo tensor;
  OrtSequenceTypeInfo sequence;  // for a map, of such maps
};

namespace kaon::ort {

// Both number the types as ONNX does.
inline ONNXTensorElementDataType element_type(DataType type) {
  return static_cast<ONNXTensorElementDataType>(type);
}

OrtTensorTypeAndShapeInfo describe(const TensorView& tensor);
OrtTypeInfo describe(const TensorInfo& tensor);
OrtTypeInfo describe_collection(ONNXType kind, const Tensor& keys);

}  // namespace kaon::ort
