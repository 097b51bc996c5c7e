#pragma once

#include <memory>
#include <vector>

#include "gpu/driver.h"

namespace kaon::gpu {

inline constexpr std::size_t kAlignment = 256;

constexpr std::size_t aligned(std::size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

// Hands out pieces of a few blocks, and takes them all back at once. The same requests again, or smaller
// ones, allocate nothing.
class Pool {
 public:
  struct Piece {
    Address address;
    std::byte* host;
  };

  // A block that `stream` may be using is replaced only after it.
  Pool(Device& device, Stream& stream, Device::Place place)
      : device_(device), stream_(stream), place_(place) {}

  Piece take(std::size_t bytes);
  void take_back() { current_ = used_ = taken_ = 0; }
  // As MemoryAccount does for the CPU: counts a run, and frees the blocks if the last runs needed few of
  // them.
  void review();
  void free_blocks();
  std::size_t bytes() const;

 private:
  Device& device_;
  Stream& stream_;
  Device::Place place_;
  std::vector<std::unique_ptr<Memory>> blocks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;  // of the current block
  std::size_t taken_ = 0;
  // Since the last review.
  std::size_t most_taken_ = 0;
  int runs_ = 0;
};

}  // namespace kaon::gpu
