#include "formats/npz.h"

#include <miniz.h>

#include <algorithm>
#include <exception>
#include <string_view>

#include "formats/npy.h"
#include "support/failure.h"

namespace kaon::cli {
namespace {

constexpr std::string_view kSuffix = ".npy";

struct Zip : mz_zip_archive {
  Zip() : mz_zip_archive{} {}
  Zip(const Zip&) = delete;
  Zip& operator=(const Zip&) = delete;
  ~Zip() { mz_zip_end(this); }

  const char* last_error() { return mz_zip_get_error_string(mz_zip_peek_last_error(this)); }
};

class EntrySource final : public ByteSource {
 public:
  EntrySource(Zip& zip, const mz_zip_archive_file_stat& entry)
      : ByteSource(entry.m_uncomp_size),
        state_(mz_zip_reader_extract_iter_new(&zip, entry.m_file_index, 0), mz_zip_reader_extract_iter_free) {
    if (!state_) fail(ErrorCode::Io, "cannot be unpacked: {}", zip.last_error());
  }

  // Checks the length and the checksum of what was read.
  void finish() {
    // The inflater meets the end of its stream only when it is asked for more.
    char more = 0;
    if (mz_zip_reader_extract_iter_read(state_.get(), &more, 1) != 0) damaged();
    if (mz_zip_reader_extract_iter_free(state_.release()) == MZ_FALSE) damaged();
  }

 private:
  [[noreturn]] static void damaged() { fail(ErrorCode::Io, "the archive is damaged"); }

  void fetch(void* destination, std::size_t count) override {
    if (mz_zip_reader_extract_iter_read(state_.get(), destination, count) != count) damaged();
  }

  std::unique_ptr<mz_zip_reader_extract_iter_state, decltype(&mz_zip_reader_extract_iter_free)> state_;
};

std::string entry_name(Zip& zip, mz_uint entry) {
  const mz_uint size = mz_zip_reader_get_filename(&zip, entry, nullptr, 0);
  std::string name(size, '\0');
  mz_zip_reader_get_filename(&zip, entry, name.data(), size);
  if (!name.empty()) name.pop_back();  // the terminator
  return name;
}

// An exception may not pass through miniz, which is C, so it waits here.
struct Sink {
  const WriteAt* write;
  std::exception_ptr error;
};

std::size_t write_to_sink(void* opaque, mz_uint64 offset, const void* bytes, std::size_t count) {
  auto& sink = *static_cast<Sink*>(opaque);
  try {
    (*sink.write)(offset, {static_cast<const std::byte*>(bytes), count});
    return count;
  } catch (...) {
    sink.error = std::current_exception();
    return 0;
  }
}

std::size_t read_from_image(void* opaque, mz_uint64 offset, void* destination, std::size_t count) {
  const auto& image = *static_cast<const NpyImage*>(opaque);
  const std::size_t header_size = image.header().size();
  const auto part =
      offset < header_size ? image.header().subspan(offset) : image.elements().subspan(offset - header_size);
  const std::size_t copied = std::min(count, part.size());
  std::copy_n(part.begin(), copied, static_cast<std::byte*>(destination));
  return copied;
}

}  // namespace

struct NpzReader::Archive : Zip {};

NpzReader::NpzReader(const std::filesystem::path& path) : archive_(std::make_unique<Archive>()) {
  if (mz_zip_reader_init_file(archive_.get(), path.c_str(), 0) == MZ_FALSE) {
    fail(ErrorCode::Io, "not a .npz file, or a truncated one ({})", archive_->last_error());
  }
  for (mz_uint entry = 0; entry < mz_zip_reader_get_num_files(archive_.get()); ++entry) {
    const std::string name = entry_name(*archive_, entry);
    if (!name.ends_with(kSuffix)) continue;
    names_.push_back(name.substr(0, name.size() - kSuffix.size()));
    entries_.push_back(entry);
  }
}

NpzReader::~NpzReader() = default;

Tensor NpzReader::read(std::size_t array, DataType type) {
  mz_zip_archive_file_stat entry{};
  if (mz_zip_reader_file_stat(archive_.get(), entries_[array], &entry) == MZ_FALSE) {
    fail(ErrorCode::Io, "the archive is damaged ({})", archive_->last_error());
  }
  // The array is allocated before it is unpacked, so its stated size must be credible.
  constexpr std::uint64_t kBestCompression = 1032;
  if (entry.m_uncomp_size / kBestCompression > archive_->m_archive_size) {
    fail(ErrorCode::Io, "the archive is damaged: it is too short to hold {} bytes", entry.m_uncomp_size);
  }
  EntrySource source(*archive_, entry);
  Tensor tensor = read_npy(source, type);
  source.finish();
  return tensor;
}

void write_npz(std::span<const Input> arrays, const WriteAt& write) {
  Sink sink{&write, nullptr};
  Zip zip;
  zip.m_pWrite = write_to_sink;
  zip.m_pIO_opaque = &sink;
  const auto require = [&](mz_bool succeeded) {
    if (sink.error) std::rethrow_exception(sink.error);
    if (succeeded == MZ_FALSE) fail(ErrorCode::Io, "cannot write the archive: {}", zip.last_error());
  };

  require(mz_zip_writer_init(&zip, 0));
  for (const Input& array : arrays) {
    NpyImage image(array.tensor);
    const std::string name = std::string(array.name).append(kSuffix);
    require(mz_zip_writer_add_read_buf_callback(&zip, name.c_str(), read_from_image, &image,
                                                image.header().size() + image.elements().size(), nullptr,
                                                nullptr, 0, MZ_NO_COMPRESSION, nullptr, 0, nullptr, 0));
  }
  require(mz_zip_writer_finalize_archive(&zip));
}

}  // namespace kaon::cli
