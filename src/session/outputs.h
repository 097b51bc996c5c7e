// Places for a run's outputs.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/memory.h"
#include "kaon/session.h"

namespace kaon {

// New tensors.
class FreshOutputs final : public OutputAllocator {
 public:
  explicit FreshOutputs(std::size_t count) : tensors_(count) {}

  void* allocate(std::size_t output, DataType type, const Shape& shape) override {
    tensors_[output] = Tensor(type, shape);
    return tensors_[output].mutable_data();
  }
  // The text of strings is copied, so it must still exist.
  std::vector<Tensor> take() {
    for (Tensor& tensor : tensors_) {
      if (tensor.type() == DataType::String) tensor = Tensor(TensorView(tensor));
    }
    return std::move(tensors_);
  }

 private:
  std::vector<Tensor> tensors_;
};

// Memory that is kept from run to run. The outputs of one run may be the inputs of the next.
class ReusedOutputs final : public OutputAllocator {
 public:
  explicit ReusedOutputs(std::size_t count) : views_(count) {
    for (std::size_t output = 0; output < count; ++output) {
      buffers_.emplace_back(&account_);
      spares_.emplace_back(&account_);
    }
  }

  // Keeps the next run's outputs off any of `inputs`, and frees what has long been idle.
  void prepare_for(std::span<const Input> inputs) {
    const bool frees = account_.finds_waste();
    for (std::size_t output = 0; output < buffers_.size(); ++output) {
      const auto is_inside = [&](const Input& input) {
        return buffers_[output].contains(input.tensor.data());
      };
      const bool is_read = std::ranges::any_of(inputs, is_inside);
      if (is_read) std::swap(buffers_[output], spares_[output]);
      if (frees) buffers_[output].release();
      if (frees && !is_read) spares_[output].release();
    }
  }

  void* allocate(std::size_t output, DataType type, const Shape& shape) override {
    std::byte* data =
        buffers_[output].reserve(static_cast<std::size_t>(shape.element_count()) * size_of(type));
    views_[output] = {type, data, shape};
    return data;
  }
  std::span<const TensorView> views() const { return views_; }

 private:
  MemoryAccount account_{SIZE_MAX};  // the run has checked each output
  std::vector<TensorView> views_;
  std::vector<GrowingBuffer> buffers_;
  std::vector<GrowingBuffer> spares_;
};

}  // namespace kaon
