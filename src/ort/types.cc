#include "ort/types.h"

#include <algorithm>

namespace kaon::ort {
namespace {

void define_tensor_types(OrtApi& api) {
  using Info = OrtTensorTypeAndShapeInfo;
  define(api.CreateTensorTypeAndShapeInfo, [](Info*& out) { out = new Info; });
  define(api.SetTensorElementType, [](Info& info, ONNXTensorElementDataType type) { info.element = type; });
  define(api.SetDimensions, [](Info& info, const std::int64_t* sizes, std::size_t rank) {
    info.sizes.assign(sizes, sizes + rank);
  });
  define(api.SetSymbolicDimensions,
         [](Info& info, const char** names, std::size_t rank) { info.names.assign(names, names + rank); });
  define(api.GetTensorElementType,
         [](const Info& info, ONNXTensorElementDataType& out) { out = info.element; });
  define(api.GetDimensionsCount, [](const Info& info, std::size_t& out) { out = info.sizes.size(); });
  define(api.GetDimensions, [](const Info& info, std::int64_t* sizes, std::size_t room) {
    std::copy_n(info.sizes.begin(), std::min(room, info.sizes.size()), sizes);
  });
  define(api.GetSymbolicDimensions, [](const Info& info, const char** names, std::size_t room) {
    for (std::size_t axis = 0; axis < std::min(room, info.sizes.size()); ++axis) {
      names[axis] = axis < info.names.size() ? info.names[axis].c_str() : "";
    }
  });
  define(api.GetTensorShapeElementCount, [](const Info& info, std::size_t& out) {
    const bool varies = std::ranges::any_of(info.sizes, [](std::int64_t size) { return size < 0; });
    out = static_cast<std::size_t>(varies ? -1 : Shape(info.sizes).element_count());
  });
  api.TensorTypeAndShape_HasShape = [](const Info*) noexcept { return true; };
}

void define_collection_types(OrtApi& api) {
  define(api.GetMapKeyType, [](const OrtMapTypeInfo& map, ONNXTensorElementDataType& out) { out = map.key; });
  define(api.GetMapValueType, [](const OrtMapTypeInfo&, OrtTypeInfo*& out) {
    out = new OrtTypeInfo{.tensor = {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT}};
  });
  define(api.GetSequenceElementType, [](const OrtSequenceTypeInfo& sequence, OrtTypeInfo*& out) {
    out = new OrtTypeInfo{.kind = ONNX_TYPE_MAP, .sequence = sequence};
  });
}

}  // namespace

OrtTensorTypeAndShapeInfo describe(const TensorView& tensor) {
  return {element_type(tensor.type()), {tensor.shape().begin(), tensor.shape().end()}};
}

OrtTypeInfo describe(const TensorInfo& tensor) {
  if (tensor.map_keys) return describe_collection(ONNX_TYPE_SEQUENCE, *tensor.map_keys);
  OrtTypeInfo info{.tensor = {element_type(tensor.type)}};
  for (const Axis& axis : tensor.shape) {
    info.tensor.sizes.push_back(axis.size.value_or(-1));
    info.tensor.names.push_back(axis.name);
  }
  return info;
}

OrtTypeInfo describe_collection(ONNXType kind, const Tensor& keys) {
  return {.kind = kind, .sequence = {{element_type(keys.type())}}};
}

// A cast to another kind gives null, not an error.
void define_types(OrtApi& api) {
  using Info = const OrtTypeInfo&;
  define(api.GetOnnxTypeFromTypeInfo, [](Info info, ONNXType& out) { out = info.kind; });
  define(api.CastTypeInfoToTensorInfo, [](Info info, const OrtTensorTypeAndShapeInfo*& out) {
    out = info.kind == ONNX_TYPE_TENSOR ? &info.tensor : nullptr;
  });
  define(api.CastTypeInfoToSequenceTypeInfo, [](Info info, const OrtSequenceTypeInfo*& out) {
    out = info.kind == ONNX_TYPE_SEQUENCE ? &info.sequence : nullptr;
  });
  define(api.CastTypeInfoToMapTypeInfo, [](Info info, const OrtMapTypeInfo*& out) {
    out = info.kind == ONNX_TYPE_MAP ? &info.sequence.map : nullptr;
  });
  define(api.CastTypeInfoToOptionalTypeInfo, [](Info, const OrtOptionalTypeInfo*& out) { out = nullptr; });
  define_tensor_types(api);
  define_collection_types(api);
  define_release(api.ReleaseTypeInfo, api.ReleaseTensorTypeAndShapeInfo, api.ReleaseMapTypeInfo,
                 api.ReleaseSequenceTypeInfo);
}

}  // namespace kaon::ort
