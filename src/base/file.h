#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "base/memory.h"

namespace kaon {

struct FileContent {
  GrowingBuffer memory;
  std::span<const std::byte> bytes;
};

// Throws Io with the path and the system's reason.
FileContent read_file(const std::filesystem::path& path);

}  // namespace kaon
