#pragma once

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

namespace kaon::cli {

// Writes bytes at an offset in a file.
using WriteAt = std::function<void(std::uint64_t offset, std::span<const std::byte> bytes)>;

// Files that get their names only once all of them are complete. Until `commit` they are hidden
// temporaries, which an exception removes. So does an interrupt: it stops the writing, and ends the
// process once the destructor has cleaned up. At most one of these exists at a time.
class StagedFiles {
 public:
  StagedFiles();
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  // Makes any missing folders on the way to `path`, and writes through a symbolic link.
  void add(const std::filesystem::path& path, const std::function<void(const WriteAt&)>& write_contents);
  void commit();

 private:
  struct File {
    std::filesystem::path temporary;
    std::filesystem::path path;
  };
  // From a terminal, from a batch system, and from a log that nobody reads any more.
  static constexpr std::array kInterrupts{SIGINT,  SIGQUIT, SIGHUP,  SIGTERM, SIGUSR1,
                                          SIGUSR2, SIGALRM, SIGXCPU, SIGPIPE};

  void make_folder(const std::filesystem::path& folder);

  std::vector<File> files_;
  std::vector<std::filesystem::path> new_folders_;  // innermost first
  std::array<void (*)(int), kInterrupts.size()> previous_handlers_{};
};

}  // namespace kaon::cli
