#pragma once

#include <memory>
#include <span>
#include <string>

#include "kaon/tensor.h"
#include "ort/memory.h"

// Copies share the elements.
struct OrtValue {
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

// Numbers are not initialised, and strings are empty. Without an allocator the memory is the heap's.
OrtValue make_tensor(DataType type, const Shape& shape, OrtAllocator* allocator = nullptr);

// From the engine's form of a tensor to a value of the same type and shape.
void copy_elements(const TensorView& source, const OrtValue& target);

}  // namespace kaon::ort
