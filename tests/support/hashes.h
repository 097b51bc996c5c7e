// The results that the test networks must give on every machine.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/networks.h"

namespace kaon::test {

// Past one block of keys, and a multiple of no tile.
inline constexpr std::int64_t kHashedSize = 203;

// FNV-1a
inline std::uint64_t hash_of(const TensorView& tensor) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bits_of(tensor)) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

// Of the output for an event of that size. A change of an algorithm changes these. A change of machine or
// compiler must not.
inline std::uint64_t expected_hash(const Network& network) {
  const std::map<std::string, std::uint64_t> hashes{{"classifier", 0x7f32c822aa9b3874},
                                                    {"transformer", 0x6f38dd3d0cf29962},
                                                    {"edge_convolution", 0xc5dbb548aa57e972},
                                                    {"message_passing", 0x216c8f20d7ee29d1},
                                                    {"calorimeter", 0xe416509e08fb7c34}};
  return hashes.at(network.name);
}

}  // namespace kaon::test
