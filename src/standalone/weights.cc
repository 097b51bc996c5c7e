#include "standalone/weights.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "base/fail.h"
#include "standalone/checksum.h"

namespace kaon::standalone {
namespace {

kernels::Isa best_isa() {
  const char* cap = std::getenv("KAON_ISA");  // NOLINT(concurrency-mt-unsafe)
  return kernels::choose_isa(cap == nullptr ? "" : cap);
}

Tensor split_texts(const Tensor& joined, const Shape& shape) {
  std::vector<std::string_view> texts;
  std::string_view rest(static_cast<const char*>(joined.data()), joined.size());
  for (std::size_t end = 0; (end = rest.find('\0')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
    texts.push_back(rest.substr(0, end));
  }
  return {texts, shape};
}

}  // namespace

// `read(target, count)` gives the next bytes.
template <class Read>
void Weights::load(const Manifest& manifest, const std::string& source, std::size_t size, const Read& read) {
  if (manifest.kaon_version != std::string_view(KAON_VERSION)) {
    unsupported("the code of '", manifest.model, "' is from Kaon ", manifest.kaon_version,
                ", and the kernel library from Kaon " KAON_VERSION ": generate it again");
  }
  const auto refuse = [&](const auto&... reason) {
    invalid_model(source, " is damaged, or was not generated with the code of '", manifest.model,
                  "': ", reason...);
  };
  std::size_t expected = manifest.header_bytes;
  for (const Manifest::Entry& entry : manifest.tensors) expected += entry.bytes;
  if (size != expected) refuse("it has ", size, " bytes, expected ", expected);

  std::uint64_t sum = 0;
  const auto next = [&](DataType type, const Shape& shape) {
    Tensor tensor(type, shape);
    read(static_cast<char*>(tensor.mutable_data()), tensor.byte_size());
    sum = checksum(sum, tensor.data(), tensor.byte_size());
    return tensor;
  };
  const auto next_bytes = [&](std::size_t count) {
    return next(DataType::UInt8, {static_cast<std::int64_t>(count)});
  };
  next_bytes(manifest.header_bytes);
  std::vector<Tensor> stored;
  for (const Manifest::Entry& entry : manifest.tensors) {
    stored.push_back(entry.type == DataType::String ? next_bytes(entry.bytes)
                                                    : next(entry.type, entry.shape));
  }
  if (sum != manifest.checksum) refuse("its checksum differs");

  for (const Manifest::Entry& entry : manifest.tensors) {
    Tensor& tensor = stored[tensors_.size()];
    if (entry.type == DataType::String) tensor = split_texts(tensor, entry.shape);
    tensors_.push_back(std::make_shared<const Tensor>(std::move(tensor)));
  }
}

Weights::Weights(const Manifest& manifest, const std::filesystem::path& file)
    : isa_(best_isa()), store_(isa_) {
  const std::string source = text("'", file.string(), "'");
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(file, error);
  if (error) fail(ErrorCode::Io, "cannot read ", source, ": ", error.message());
  std::ifstream stream(file, std::ios::binary);
  if (!stream) fail(ErrorCode::Io, "cannot read ", source, ": ", std::generic_category().message(errno));
  load(manifest, source, size, [&](char* target, std::size_t count) {
    if (!stream.read(target, static_cast<std::streamsize>(count))) {
      fail(ErrorCode::Io, "cannot read ", source, " to its end");
    }
  });
}

Weights::Weights(const Manifest& manifest, const char* embedded, std::size_t size)
    : isa_(best_isa()), store_(isa_) {
  load(manifest, "the embedded file of weights", size, [&](char* target, std::size_t count) {
    std::copy_n(embedded, count, target);
    embedded += count;
  });
}

}  // namespace kaon::standalone
