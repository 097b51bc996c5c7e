#include "base/file.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/fail.h"

namespace kaon {
namespace {

[[noreturn]] void fail_to_read(const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorCode::Io, "cannot read '", path.string(), "': ", reason);
}

}  // namespace

OpenFile::OpenFile(const std::filesystem::path& path) : path_(path), file_(std::fopen(path.c_str(), "rbe")) {
  if (!file_) fail_to_read(path);
}

void OpenFile::read(std::size_t offset, std::span<char> target) const {
  while (!target.empty()) {
    const ssize_t count = pread(fileno(stream()), target.data(), target.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to_read(path_);
    if (count == 0) fail(ErrorCode::Io, "cannot read '", path_, "': it has become shorter");
    offset += count;
    target = target.subspan(count);
  }
}

FileContent read_file(const std::filesystem::path& path) {
  const OpenFile file(path);

  // A pipe has no size, so read until the end. The spare byte lets one read find the end of a plain file.
  std::error_code unknown_size;
  const std::size_t expected = std::filesystem::file_size(path, unknown_size);
  FileContent content;
  for (std::size_t room = unknown_size ? 4096 : expected + 1;; room *= 2) {
    std::size_t filled = content.bytes.size();
    std::byte* data = content.memory.extend(filled, room);
    filled += std::fread(data + filled, 1, room - filled, file.stream());
    content.bytes = {data, filled};
    if (filled < room) break;
  }
  if (std::ferror(file.stream()) != 0) fail_to_read(path);
  return content;
}

}  // namespace kaon
