#pragma once

#include <cstddef>

namespace kaon {

// Of SessionOptions::memory_limit: 64 GiB.
inline constexpr std::size_t kDefaultMemoryLimit = std::size_t{64} << 30;

}  // namespace kaon
