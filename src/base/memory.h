#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace kaon {

// Aligned for any vector, never null, and released with std::free. Throws OutOfMemory.
std::byte* allocate_aligned(std::size_t bytes);
// The same, with null for failure.
std::byte* try_allocate_aligned(std::size_t bytes);

// Memory that grows to the largest request, and does not keep its contents when it does.
class GrowingBuffer {
 public:
  std::byte* reserve(std::size_t bytes) {
    if (bytes >= capacity_) grow(bytes);
    return data_.get();
  }
  std::size_t capacity() const { return capacity_; }
  bool contains(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(data_.get()) <
           capacity_;
  }

 private:
  struct Free {
    void operator()(std::byte* data) const { std::free(data); }
  };

  void grow(std::size_t bytes);

  std::unique_ptr<std::byte, Free> data_;
  std::size_t capacity_ = 0;
};

}  // namespace kaon
