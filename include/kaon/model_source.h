#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <variant>

namespace kaon {

// An ONNX file's path, or its content.
using ModelSource = std::variant<std::filesystem::path, std::span<const std::byte>>;

}  // namespace kaon
