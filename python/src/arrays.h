// Between NumPy arrays and tensors, without copies. Everything needs the GIL unless it says otherwise.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "kaon/session.h"
#include "kaon/tensor.h"

namespace kaon::python {

namespace nb = nanobind;

// Call once, before anything else here.
void import_numpy();

// An element type under both of its names.
struct ArrayType {
  explicit ArrayType(const TensorInfo& tensor);

  DataType element;
  nb::object dtype;
  nb::object map_keys;  // a list, if the tensor stands for a sequence of maps
};

// Text that comes from a model file need not be valid UTF-8.
nb::str text(std::string_view bytes);

// `value` itself if the engine can read it in place, else a converted copy. `name` is for the error message.
nb::object as_dense_array(nb::handle value, const ArrayType& type, std::string_view name);

// Views what as_dense_array returned.
TensorView view_of(nb::handle array, DataType type);
// The same for strings, which it returns as an array of bytes objects. They are copied.
Tensor strings_of(nb::handle array);

// Gives a run memory that NumPy takes over afterwards, so the run never waits for the GIL.
class ArrayAllocator final : public OutputAllocator {
 public:
  ArrayAllocator(std::size_t output_count, std::pmr::memory_resource* memory)
      : slots_(output_count, memory) {}

  // Needs no GIL.
  void* allocate(std::size_t output, DataType type, const Shape& shape) override;
  // The array that owns an output's memory. Strings are copied into an array of str, and maps into a list of
  // dicts.
  nb::handle array(std::size_t output, const ArrayType& type);

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };
  struct Slot {
    std::unique_ptr<void, Free> block;
    void* data = nullptr;
    Shape shape;
    nb::object array;
  };
  std::pmr::vector<Slot> slots_;
};

}  // namespace kaon::python
