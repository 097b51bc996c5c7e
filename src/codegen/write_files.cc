#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "base/fail.h"
#include "kaon/generate.h"

namespace kaon {
namespace {

namespace fs = std::filesystem;

// Removes itself and whatever is still in it.
struct StagingFolder {
  explicit StagingFolder(const fs::path& parent)
      : path(parent / text(".kaon-", std::random_device()(), ".partial")) {
    fs::create_directories(path);
  }
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

[[noreturn]] void cannot_write(const fs::path& path, const std::error_code& reason) {
  fail(ErrorCode::Io, "cannot write '", path.string(), "': ", reason.message());
}

}  // namespace

void write_files(std::span<const GeneratedFile> files, const fs::path& folder) try {
  const StagingFolder staging(folder);
  for (const GeneratedFile& file : files) {
    if (fs::is_directory(folder / file.name))
      cannot_write(folder / file.name, std::make_error_code(std::errc::is_a_directory));
    std::ofstream stream(staging.path / file.name, std::ios::binary);
    stream.write(file.content.data(), std::ssize(file.content));
    stream.close();
    if (!stream) cannot_write(folder / file.name, {errno, std::generic_category()});
  }
  for (const GeneratedFile& file : files) fs::rename(staging.path / file.name, folder / file.name);
} catch (const fs::filesystem_error& error) {
  cannot_write(folder, error.code());
}

}  // namespace kaon
