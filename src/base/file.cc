#include "base/file.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <new>
#include <system_error>

#include "base/fail.h"

namespace kaon {
namespace {

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

[[noreturn]] void fail_to_read(const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorCode::Io, "cannot read '", path.string(), "': ", reason);
}

}  // namespace

std::vector<std::byte> read_file(const std::filesystem::path& path) try {
  const std::unique_ptr<std::FILE, Close> file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_to_read(path);

  // A pipe has no size, so read until the end. The spare byte lets one read find the end of a plain file.
  std::error_code unknown_size;
  const std::size_t expected = std::filesystem::file_size(path, unknown_size);
  std::vector<std::byte> bytes(unknown_size ? 4096 : expected + 1);
  std::size_t filled = 0;
  while (true) {
    filled += std::fread(bytes.data() + filled, 1, bytes.size() - filled, file.get());
    if (filled < bytes.size()) break;
    bytes.resize(2 * filled);
  }
  if (std::ferror(file.get()) != 0) fail_to_read(path);
  bytes.resize(filled);
  return bytes;
} catch (const std::bad_alloc&) {
  fail(ErrorCode::OutOfMemory, "not enough memory to read '", path.string(), "'");
}

}  // namespace kaon
