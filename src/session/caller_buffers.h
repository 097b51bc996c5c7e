#pragma once

#include <span>

#include "base/fail.h"
#include "base/overlap.h"
#include "kaon/context.h"
#include "session/model.h"

namespace kaon {

// Hands out the caller's buffers, if they fit.
class CallerBuffers final : public OutputAllocator {
 public:
  CallerBuffers(const Model& model, std::span<const Input> inputs, std::span<OutputBuffer> buffers)
      : model_(model), inputs_(inputs), buffers_(buffers) {
    if (buffers.size() != model.outputs.size()) {
      invalid_argument(buffers.size(), " output buffers were given, expected ", model.outputs.size());
    }
  }

  void* allocate(std::size_t output, DataType type, const Shape& shape) override {
    OutputBuffer& buffer = buffers_[output];
    const auto reject = [&](const auto&... reason) {
      invalid_argument("the buffer for output '", model_.outputs[output].name, "' ", reason...);
    };
    if (buffer.type_ != type) reject("has type ", buffer.type_, ", expected ", type);
    if (buffer.capacity_ < static_cast<std::size_t>(shape.element_count())) {
      reject("holds ", buffer.capacity_, " elements, too few for shape ", to_string(shape));
    }
    buffer.shape_ = shape;
    const TensorView written = buffer.view();
    for (const Input& input : inputs_) {
      if (overlap(written, input.tensor)) reject("overlaps input '", input.name, "'");
    }
    // Of two outputs that overlap, one holds the other's start.
    for (const OutputBuffer& other : buffers_) {
      const auto distance =
          reinterpret_cast<std::uintptr_t>(other.data_) - reinterpret_cast<std::uintptr_t>(buffer.data_);
      if (&other != &buffer && other.capacity_ > 0 && distance < written.byte_size()) {
        reject("overlaps that for '", model_.outputs[&other - buffers_.data()].name, "'");
      }
    }
    return buffer.data_;
  }

 private:
  const Model& model_;
  std::span<const Input> inputs_;
  std::span<OutputBuffer> buffers_;
};

}  // namespace kaon
