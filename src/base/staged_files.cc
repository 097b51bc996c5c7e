#include "base/staged_files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include "base/fail.h"
#include "base/file.h"

namespace kaon {
namespace {

namespace fs = std::filesystem;

// So that a long write can be stopped.
constexpr std::size_t kWriteBytes = std::size_t{4} << 20U;

[[noreturn]] void cannot_write(const fs::path& path, int reason = errno) {
  fail(ErrorCode::Io, "cannot write '", path.string(), "': ", std::generic_category().message(reason));
}

}  // namespace

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  for (const File& file : files_) fs::remove(file.temporary, ignored);
  for (const fs::path& folder : new_folders_) fs::remove(folder, ignored);
}

void StagedFiles::make_folder(const fs::path& folder) {
  if (folder.empty() || fs::exists(folder)) return;
  make_folder(folder.parent_path());
  if (fs::create_directory(folder)) new_folders_.insert(new_folders_.begin(), folder);
}

void StagedFiles::add(const fs::path& path, const std::function<void(const WriteAt&)>& write_contents) try {
  if (fs::is_directory(path)) cannot_write(path, EISDIR);
  // Renaming would put a file in the place of a device or a pipe.
  if (fs::is_other(path)) fail(ErrorCode::Io, "cannot write '", path.string(), "': it is not a regular file");
  make_folder(path.parent_path());
  const fs::path target = fs::is_symlink(path) ? fs::canonical(path) : path;
  const fs::path temporary =
      target.parent_path() / text(".kaon-", getpid(), '-', std::random_device()(), ".partial");
  const FilePointer file(std::fopen(temporary.c_str(), "wbxe"));
  if (!file) cannot_write(path);
  files_.push_back({temporary, target});

  const int descriptor = fileno(file.get());
  write_contents([&](std::uint64_t offset, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      check_();
      const ssize_t written =
          pwrite(descriptor, bytes.data(), std::min(bytes.size(), kWriteBytes), static_cast<off_t>(offset));
      if (written < 0) cannot_write(path);
      bytes = bytes.subspan(static_cast<std::size_t>(written));
      offset += static_cast<std::uint64_t>(written);
    }
  });
  // Network file systems report a full disk only now.
  if (fsync(descriptor) != 0) cannot_write(path);
} catch (const fs::filesystem_error& error) {
  cannot_write(path, error.code().value());
}

void StagedFiles::add(const fs::path& path, std::string_view contents) {
  add(path, [contents](const WriteAt& write) { write(0, std::as_bytes(std::span(contents))); });
}

void StagedFiles::commit() {
  check_();
  for (const File& file : files_) {
    if (std::rename(file.temporary.c_str(), file.path.c_str()) != 0) cannot_write(file.path);
  }
  files_.clear();
  new_folders_.clear();
}

}  // namespace kaon
