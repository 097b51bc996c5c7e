#include "formats/byte_source.h"

#include <cerrno>
#include <system_error>

#include "support/failure.h"

namespace kaon::cli {

void ByteSource::read(void* destination, std::size_t count) {
  if (count > remaining_) fail(ErrorCode::Io, "the file is truncated");
  if (count > 0) fetch(destination, count);
  remaining_ -= count;
}

FileSource::FileSource(const std::filesystem::path& path)
    : ByteSource(std::filesystem::file_size(path)), stream_(path, std::ios::binary) {
  if (!stream_) throw std::filesystem::filesystem_error("open", path, {errno, std::generic_category()});
}

void FileSource::fetch(void* destination, std::size_t count) {
  if (!stream_.read(static_cast<char*>(destination), static_cast<std::streamsize>(count))) {
    fail(ErrorCode::Io, "the file cannot be read to its end");
  }
}

}  // namespace kaon::cli
