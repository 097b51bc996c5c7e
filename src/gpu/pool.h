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

  // A block has `spare_eighths` more than it was made for. One that `stream` may be using is freed only after
  // it.
  Pool(Device& device, Stream& stream, Device::Place place, int spare_eighths)
      : device_(device), stream_(stream), place_(place), spare_eighths_(spare_eighths) {}

  Piece take(std::size_t bytes);
  void take_back() { current_ = used_ = 0; }
  std::size_t bytes() const;

 private:
  Device& device_;
  Stream& stream_;
  Device::Place place_;
  int spare_eighths_;
  std::vector<std::unique_ptr<Memory>> blocks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;  // of the current block
};

}  // namespace kaon::gpu
