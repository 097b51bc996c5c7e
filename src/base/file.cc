#include "base/file.h"

#include <cerrno>
#include <cstdio>
#include <memory>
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

FileContent read_file(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, Close> file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_to_read(path);

  // A pipe has no size, so read until the end. The spare byte lets one read find the end of a plain file.
  std::error_code unknown_size;
  const std::size_t expected = std::filesystem::file_size(path, unknown_size);
  FileContent content;
  for (std::size_t room = unknown_size ? 4096 : expected + 1;; room *= 2) {
    std::size_t filled = content.bytes.size();
    std::byte* data = content.memory.extend(filled, room);
    filled += std::fread(data + filled, 1, room - filled, file.get());
    content.bytes = {data, filled};
    if (filled < room) break;
  }
  if (std::ferror(file.get()) != 0) fail_to_read(path);
  return content;
}

}  // namespace kaon
