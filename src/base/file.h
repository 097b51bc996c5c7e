#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "base/memory.h"

namespace kaon {

struct FileContent {
  GrowingBuffer memory;
  std::span<const std::byte> bytes;
};

// All of these throw Io with the path and the system's reason.
class OpenFile {
 public:
  explicit OpenFile(const std::filesystem::path& path);

  // Fills all of `target`.
  void read(std::size_t offset, std::span<char> target) const;
  std::FILE* stream() const { return file_.get(); }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
};

FileContent read_file(const std::filesystem::path& path);

}  // namespace kaon
