// A string that a model computes points into a step's memory, which the next run overwrites. That run may be
// another thread's, or may be fed the string. So the outputs get a copy of their text.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "kaon/session.h"

namespace kaon {

using KeptText = std::vector<Tensor>;

// For a call without a context of its own.
inline KeptText& text_of_this_thread() {
  thread_local KeptText text;
  return text;
}

class TextKeeper final : public OutputAllocator {
 public:
  explicit TextKeeper(OutputAllocator& outputs) : outputs_(outputs) {}

  void* allocate(std::size_t output, DataType type, const Shape& shape) override {
    void* data = outputs_.allocate(output, type, shape);
    if (type == DataType::String) strings_.emplace_back(static_cast<const char**>(data), shape);
    return data;
  }

  // After the run. The outputs then point into the result.
  KeptText keep() const {
    KeptText text;
    for (const auto& [elements, shape] : strings_) {
      std::ranges::copy(text.emplace_back(TensorView(elements, shape)).values<const char*>(), elements);
    }
    return text;
  }

 private:
  OutputAllocator& outputs_;
  std::vector<std::pair<const char**, Shape>> strings_;
};

}  // namespace kaon
