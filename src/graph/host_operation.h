#pragma once

#include <span>
#include <string_view>

#include "kaon/output_allocator.h"

namespace kaon::graph {

// Work that the core operations cannot express. It runs on the CPU, on dense tensors, from many threads at
// once.
class HostOperation {
 public:
  virtual ~HostOperation() = default;
  virtual std::string_view name() const = 0;
  // Whether equal inputs may give other results in the next run, so that it must run each time.
  virtual bool varies() const { return false; }
  // Whether it must run even if nothing reads its results.
  virtual bool has_effects() const { return false; }
  // Allocates each of its results once, with the type and the rank that the graph expects.
  virtual void run(std::span<const TensorView> inputs, OutputAllocator& results) const = 0;
};

}  // namespace kaon::graph
