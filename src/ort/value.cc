#include "ort/value.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "base/memory.h"
#include "onnx/element_type.h"
#include "ort/types.h"

const kaon::TensorView& OrtValue::as_tensor() const {
  if (kind != ONNX_TYPE_TENSOR) kaon::ort::refuse(ORT_FAIL, "the value is not a tensor");
  return tensor;
}

std::span<std::string> OrtValue::as_strings() const {
  if (as_tensor().type() != kaon::DataType::String) {
    kaon::ort::refuse(ORT_FAIL, "the tensor holds ", kaon::name_of(tensor.type()), ", not strings");
  }
  return {static_cast<std::string*>(data()), tensor.size()};
}

namespace kaon::ort {
namespace {

using Sizes = const std::int64_t*;

// With its reference count, it fits a block of malloc's per-thread cache.
struct SmallTensor : OrtValue {
  static constexpr std::size_t kBytes = 512;

  SmallTensor(DataType type, const Shape& shape) : OrtValue(type, &elements, shape) {}

  alignas(std::max_align_t) std::array<std::byte, kBytes> elements;
};

Shape shape_of(Sizes sizes, std::size_t rank) { return Shape({rank > 0 ? required(sizes) : sizes, rank}); }

std::size_t byte_size(DataType type, const Shape& shape) {
  std::ptrdiff_t bytes = 0;
  if (__builtin_mul_overflow(shape.element_count(), size_of(type), &bytes)) {
    invalid_argument("shape ", to_string(shape), " has too many elements");
  }
  return bytes;
}

OrtValue borrow(const OrtMemoryInfo& memory, void* data, std::size_t bytes, const Shape& shape,
                DataType type) {
  if (type == DataType::String) invalid_argument("a tensor of strings cannot use the caller's memory");
  const std::size_t needed = byte_size(type, shape);
  if (bytes < needed || (data == nullptr && needed > 0)) {
    invalid_argument("a ", type, " tensor of shape ", to_string(shape), " needs ", needed, " bytes, and has ",
                     data == nullptr ? 0 : bytes);
  }
  return {type, data, shape, memory};
}

void* element_at(const OrtValue& value, Sizes location, std::size_t rank) {
  const Shape& shape = value.as_tensor().shape();
  if (value.tensor.type() == DataType::String) invalid_argument("TensorAt does not take strings");
  if (rank != shape.rank()) invalid_argument(rank, " indices are given for shape ", to_string(shape));
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (location[axis] < 0 || location[axis] >= shape[axis]) {
      invalid_argument("index ", location[axis], " is outside axis ", axis, " of shape ", to_string(shape));
    }
    offset = offset * shape[axis] + location[axis];
  }
  return static_cast<std::byte*>(value.data()) + offset * size_of(value.tensor.type());
}

// The keys (0) or the values (1) of a map, in the order of the keys.
template <class Element, class Key>
OrtValue map_part(const OrtValue& map, int part, OrtAllocator* allocator) {
  std::map<Key, float> sorted;
  const float* next = map.tensor.values<float>().data();
  for (const Element key : map.keys->values<Element>()) sorted[key] = *next++;
  OrtValue result =
      make_tensor(part == 0 ? map.keys->type() : DataType::Float32, {std::ssize(sorted)}, allocator);
  if (part == 0) {
    std::ranges::transform(sorted, static_cast<Key*>(result.data()), [](auto& pair) { return pair.first; });
  } else {
    std::ranges::transform(sorted, static_cast<float*>(result.data()),
                           [](auto& pair) { return pair.second; });
  }
  return result;
}

std::int64_t part_count(const OrtValue& value) {
  if (value.kind == ONNX_TYPE_TENSOR) refuse(ORT_FAIL, "the value is not a sequence or a map");
  return value.kind == ONNX_TYPE_MAP ? 2 : value.tensor.shape()[0];
}

OrtValue part_of(const OrtValue& value, int index, OrtAllocator* allocator) {
  if (index < 0 || index >= part_count(value)) {
    refuse(value.kind == ONNX_TYPE_MAP ? ORT_FAIL : ORT_RUNTIME_EXCEPTION, "part ", index,
           " is asked of a value that has ", part_count(value));
  }
  if (value.kind == ONNX_TYPE_MAP) {
    return value.keys->type() == DataType::String
               ? map_part<const char*, std::string>(value, index, allocator)
               : map_part<std::int64_t, std::int64_t>(value, index, allocator);
  }
  const std::int64_t columns = value.tensor.shape()[1];
  OrtValue map = value;
  map.kind = ONNX_TYPE_MAP;
  map.tensor = {value.tensor.values<float>().data() + index * columns, {columns}};
  return map;
}

void define_creation(OrtApi& api) {
  using Element = ONNXTensorElementDataType;
  define(api.CreateTensorAsOrtValue,
         [](OrtAllocator& allocator, Sizes sizes, std::size_t rank, Element type, OrtValue*& out) {
           out = new OrtValue(make_tensor(onnx::to_data_type(type), shape_of(sizes, rank), &allocator));
         });
  define(api.CreateTensorWithDataAsOrtValue, [](const OrtMemoryInfo& memory, void* data, std::size_t bytes,
                                                Sizes sizes, std::size_t rank, Element type, OrtValue*& out) {
    out = new OrtValue(borrow(memory, data, bytes, shape_of(sizes, rank), onnx::to_data_type(type)));
  });
  define(api.CreateTensorWithDataAndDeleterAsOrtValue,
         [](OrtAllocator& deleter, void* data, std::size_t bytes, Sizes sizes, std::size_t rank, Element type,
            OrtValue*& out) {
           out = new OrtValue(
               borrow(*deleter.Info(&deleter), data, bytes, shape_of(sizes, rank), onnx::to_data_type(type)));
           out->owner = {data, GiveBack{&deleter}};
         });
  api.ReleaseValue = [](OrtValue* value) { OwnedValue{value}.reset(); };
}

}  // namespace

void ReleaseValue::operator()(OrtValue* value) const {
  if (value->owner.get() == value) {
    value->owner.reset();
  } else {
    delete value;
  }
}

OwnedValue new_tensor(DataType type, const Shape& shape, OrtAllocator* allocator) {
  if (allocator != nullptr || type == DataType::String || byte_size(type, shape) > SmallTensor::kBytes) {
    return OwnedValue(new OrtValue(make_tensor(type, shape, allocator)));
  }
  std::shared_ptr<OrtValue> block = std::make_shared<SmallTensor>(type, shape);
  OrtValue* value = block.get();
  value->owner = std::move(block);
  return OwnedValue(value);
}

OrtValue make_tensor(DataType type, const Shape& shape, OrtAllocator* allocator) {
  const std::size_t bytes = byte_size(type, shape);
  std::shared_ptr<void> owner;
  if (type == DataType::String) {
    owner = std::make_shared<std::string[]>(shape.element_count());
  } else if (allocator != nullptr) {
    owner = {allocate_bytes(*allocator, bytes), GiveBack{allocator}};
  } else {
    owner = {allocate_aligned(bytes), std::free};
  }
  return {type, owner.get(), shape, allocator != nullptr ? *allocator->Info(allocator) : OrtMemoryInfo{},
          owner};
}

void copy_elements(const TensorView& source, const OrtValue& target) {
  if (source.type() == DataType::String) {
    std::ranges::copy(source.values<const char*>(), target.as_strings().begin());
  } else if (source.size() > 0) {
    std::memmove(target.data(), source.data(), source.byte_size());
  }
}

void define_values(OrtApi& api) {
  using Value = const OrtValue&;
  define_creation(api);
  define(api.HasValue, [](Value, int& out) { out = 1; });
  define(api.IsTensor, [](Value value, int& out) { out = value.kind == ONNX_TYPE_TENSOR; });
  define(api.IsSparseTensor, [](Value, int& out) { out = 0; });
  define(api.GetValueType, [](Value value, ONNXType& out) { out = value.kind; });
  define(api.GetTypeInfo, [](Value value, OrtTypeInfo*& out) {
    out = new OrtTypeInfo(value.keys ? describe_collection(value.kind, *value.keys)
                                     : OrtTypeInfo{.tensor = describe(value.tensor)});
  });
  define(api.GetTensorTypeAndShape, [](Value value, OrtTensorTypeAndShapeInfo*& out) {
    out = new OrtTensorTypeAndShapeInfo(describe(value.as_tensor()));
  });
  define(api.GetTensorElementTypeAndShapeDataReference,
         [](Value value, ONNXTensorElementDataType& type, Sizes& sizes, std::size_t& rank) {
           type = element_type(value.as_tensor().type());
           rank = value.tensor.shape().rank();
           sizes = rank > 0 ? value.tensor.shape().begin() : nullptr;
         });
  define(api.GetTensorData, [](Value value, const void*& out) { out = value.as_tensor().data(); });
  define(api.GetTensorMutableData,
         [](Value value, void*& out) { out = const_cast<void*>(value.as_tensor().data()); });
  define(api.GetTensorSizeInBytes, [](Value value, std::size_t& out) {
    if (value.as_tensor().type() == DataType::String) invalid_argument("strings have no fixed size");
    out = value.tensor.byte_size();
  });
  define(api.GetTensorMemoryInfo, [](Value value, const OrtMemoryInfo*& out) { out = &value.memory; });
  define(api.TensorAt, [](Value value, Sizes location, std::size_t rank, void*& out) {
    out = element_at(value, location, rank);
  });
  define(api.GetValueCount, [](Value value, std::size_t& out) { out = part_count(value); });
  define(api.GetValue, [](Value value, int index, OrtAllocator* allocator, OrtValue*& out) {
    out = new OrtValue(part_of(value, index, allocator));
  });
}

}  // namespace kaon::ort
