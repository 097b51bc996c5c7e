#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "base/memory.h"

namespace kaon {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using FilePointer = std::unique_ptr<std::FILE, CloseFile>;

struct FileContent {
  GrowingBuffer memory;
  std::span<const std::byte> bytes;
};

// All of these throw Io with the path and the system's reason.
class OpenFile {
 public:
  explicit OpenFile(const std::filesystem::path& path);

  // 0 if it is not known, as for a pipe.
  std::size_t size() const;
  // Fills all of `target`.
  void read(std::size_t offset, std::span<char> target) const;
  // Once, and of any kind of file.
  FileContent read_all() const;

 private:
  std::string path_;
  FilePointer file_;
};

inline FileContent read_file(const std::filesystem::path& path) { return OpenFile(path).read_all(); }

}  // namespace kaon
