#pragma once

#include <cstddef>
#include <cstdint>

namespace kaon::graph {

// Hashes order atoms, so they never depend on an address.
constexpr std::size_t mix(std::size_t hash, std::uint64_t value) {
  const std::uint64_t product = (hash * 31 + value + 1) * 0x9E37'79B9'7F4A'7C15U;
  return product ^ (product >> 32);
}

}  // namespace kaon::graph
