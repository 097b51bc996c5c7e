#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>

#include "kaon/tensor.h"
#include "ort/memory.h"

// Copies share the elements.
struct OrtValue {
  // As an aggregate it would first be zeroed whole, which shows in the smallest calls.
  OrtValue(kaon::DataType type, const void* data, const kaon::Shape& shape, const OrtMemoryInfo& place = {},
           std::shared_ptr<void> keeper = nullptr)
      : tensor(type, data, shape), owner(std::move(keeper)), memory(place) {}

  // A string element is a std::string, as programs expect. A sequence of maps is a matrix, a map one row.
  kaon::TensorView tensor;
  std::shared_ptr<void> owner;  // null if the memory is the caller's
  OrtMemoryInfo memory;
  ONNXType kind = ONNX_TYPE_TENSOR;
  std::shared_ptr<const kaon::Tensor> keys;  // of the columns

  void* data() const { return const_cast<void*>(tensor.data()); }
  // These throw for a value of another kind.
  const kaon::TensorView& as_tensor() const;
  std::span<std::string> as_strings() const;
};

namespace kaon::ort {

// A value may live inside its own owner, so `delete` will not do.
struct ReleaseValue {
  void operator()(OrtValue* value) const;
};
using OwnedValue = std::unique_ptr<OrtValue, ReleaseValue>;

// As make_tensor. A small one on the heap takes a single allocation.
OwnedValue new_tensor(DataType type, const Shape& shape, OrtAllocator* allocator);

// Numbers are not initialised, and strings are empty. Without an allocator the memory is the heap's.
OrtValue make_tensor(DataType type, const Shape& shape, OrtAllocator* allocator);

// From the engine's form of a tensor to a value of the same type and shape.
void copy_elements(const TensorView& source, const OrtValue& target);

}  // namespace kaon::ort
