#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace kaon::standalone {

// Continues `sum` over more bytes. It finds damage and mix-ups, not forgery: each turn is one-to-one, so a
// change within one word always shows, and any other all but always.
inline std::uint64_t checksum(std::uint64_t sum, const void* data, std::size_t size) {
  const auto* bytes = static_cast<const std::byte*>(data);
  const auto take = [&](std::size_t offset, std::size_t count) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + offset, count);
    sum = std::rotl((sum ^ word) * 0x9E3779B97F4A7C15, 29) + 1;
  };
  const std::size_t rest = size % sizeof sum;
  for (std::size_t offset = 0; offset < size - rest; offset += sizeof sum) take(offset, sizeof sum);
  if (rest > 0) take(size - rest, rest);
  return sum;
}

}  // namespace kaon::standalone
