#pragma once

#include "base/memory.h"
#include "kaon/output_allocator.h"

namespace kaon::cpu {

// Refuses an output that is over the account's limit.
class LimitedOutputs final : public OutputAllocator {
 public:
  LimitedOutputs(OutputAllocator& source, const MemoryAccount& account)
      : source_(source), account_(account) {}

  void* allocate(std::size_t output, DataType type, const Shape& shape) override {
    account_.check(static_cast<std::size_t>(shape.element_count()) * size_of(type));
    return source_.allocate(output, type, shape);
  }

 private:
  OutputAllocator& source_;
  const MemoryAccount& account_;
};

}  // namespace kaon::cpu
