#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace kaon {

// Writes bytes at an offset in a file.
using WriteAt = std::function<void(std::uint64_t offset, std::span<const std::byte> bytes)>;

// Files that get their names only once all of them are complete. Until `commit` they are hidden temporaries,
// which an exception removes.
class StagedFiles {
 public:
  // `check` is called now and then, and may throw to stop the writing.
  explicit StagedFiles(void (*check)() = [] {}) : check_(check) {}
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  // These make any missing folders on the way to `path`, and write through a symbolic link.
  void add(const std::filesystem::path& path, const std::function<void(const WriteAt&)>& write_contents);
  void add(const std::filesystem::path& path, std::string_view contents);
  void commit();

 private:
  struct File {
    std::filesystem::path temporary;
    std::filesystem::path path;
  };

  void make_folder(const std::filesystem::path& folder);

  void (*check_)();
  std::vector<File> files_;
  std::vector<std::filesystem::path> new_folders_;  // innermost first
};

}  // namespace kaon
