#include "base/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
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

std::size_t OpenFile::size() const {
  struct stat status{};
  if (fstat(fileno(file_.get()), &status) != 0) fail_to_read(path_);
  return S_ISREG(status.st_mode) ? static_cast<std::size_t>(status.st_size) : 0;
}

void OpenFile::read(std::size_t offset, std::span<char> target) const {
  while (!target.empty()) {
    const ssize_t count =
        pread(fileno(file_.get()), target.data(), target.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to_read(path_);
    if (count == 0) fail(ErrorCode::Io, "cannot read '", path_, "': it has become shorter");
    offset += count;
    target = target.subspan(count);
  }
}

// The spare byte lets one read find the end of a plain file.
FileContent OpenFile::read_all() const {
  constexpr std::size_t kLeastRoom = 4096;
  FileContent content;
  for (std::size_t room = std::max(size() + 1, kLeastRoom);; room *= 2) {
    std::size_t filled = content.bytes.size();
    std::byte* data = content.memory.extend(filled, room);
    filled += std::fread(data + filled, 1, room - filled, file_.get());
    content.bytes = {data, filled};
    if (filled < room) break;
  }
  if (std::ferror(file_.get()) != 0) fail_to_read(path_);
  return content;
}

}  // namespace kaon
