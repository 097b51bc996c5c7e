// A model's bytes. The data of large initializers stays in the file until it is read straight into its
// tensors, which spares a copy of the model, and the memory for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace kaon::onnx {

class ModelFile {
 public:
  // Throws Io.
  explicit ModelFile(const std::filesystem::path& path);
  // Borrows them.
  explicit ModelFile(std::span<const std::byte> bytes) : content_{{}, bytes} {}

  // For the parser, which does not look at tensor data. That may be missing here.
  std::span<const std::byte> outline() const { return content_.bytes; }
  // The true content of a tensor's chunk of the outline.
  void copy(std::string_view chunk, char* target) const;
  std::vector<std::byte> whole() const;

 private:
  void read_up_to(const char* end);
  void read_around_data(std::string_view message, std::span<const std::uint32_t> path);

  FileContent content_;  // its memory is for what cannot be read in parts, such as a pipe
  std::optional<OpenFile> file_;
  std::unique_ptr<char[]> outline_;
  std::size_t done_ = 0;                // bytes that have been read or left out
  std::vector<std::string_view> gaps_;  // in order
};

}  // namespace kaon::onnx
