#pragma once

#include <cstddef>

#include "kaon/export.h"
#include "kaon/tensor.h"

namespace kaon {

// Tells a run where to write. It is asked once for each output, as soon as the shape is known.
// The text of the strings that a run writes belongs to the session, or to the call's inputs. Text that the
// model computes lasts until the next run: of the context, or without one, on this thread.
class KAON_API OutputAllocator {
 public:
  virtual ~OutputAllocator() = default;
  // Returns room for the elements, aligned for `type`, that overlaps no input and no other output.
  virtual void* allocate(std::size_t output, DataType type, const Shape& shape) = 0;
};

}  // namespace kaon
