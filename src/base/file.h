#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

namespace kaon {

// Throws Io with the path and the system's reason.
std::vector<std::byte> read_file(const std::filesystem::path& path);

}  // namespace kaon
