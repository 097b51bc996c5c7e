// What the libFuzzer targets share. A kaon::Error is a right answer to a bad file; any other exception, a
// sanitizer's report, a broken promise or a timeout is a finding.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "kaon/tensor.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace kaon::fuzz {

using Bytes = std::span<const std::uint8_t>;

constexpr std::array kTypes{DataType::Float32, DataType::Float64, DataType::Float16, DataType::BFloat16,
                            DataType::Int8,    DataType::Int16,   DataType::Int32,   DataType::Int64,
                            DataType::UInt8,   DataType::UInt16,  DataType::UInt32,  DataType::UInt64,
                            DataType::Bool,    DataType::String};

constexpr std::size_t kMemoryLimit = std::size_t{4} << 20;

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline void promise(bool kept, const std::string& what) {
  if (!kept) throw std::logic_error("a promise is broken: " + what);
}

// False if `action` throws an Error.
template <class Action>
bool accepted(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    promise(*error.what() != '\0', "an error has a message");
    return false;
  }
}

inline bool same_bits(const TensorView& a, const TensorView& b) {
  if (a.type() != b.type() || a.shape() != b.shape()) return false;
  if (a.type() != DataType::String)
    return a.size() == 0 || std::memcmp(a.data(), b.data(), a.byte_size()) == 0;
  return std::ranges::equal(a.values<const char*>(), b.values<const char*>(),
                            [](const char* x, const char* y) { return std::strcmp(x, y) == 0; });
}

// A file in memory, which holds `content` until the next call.
inline std::filesystem::path as_file(Bytes content) {
  static const int file = memfd_create("input", 0);
  promise(ftruncate(file, 0) == 0 && pwrite(file, content.data(), content.size(), 0) == std::ssize(content),
          "the input can be written");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace kaon::fuzz
