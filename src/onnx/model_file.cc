#include "onnx/model_file.h"

#include <algorithm>
#include <array>
#include <protozero/pbf_reader.hpp>

namespace kaon::onnx {
namespace {

// Smaller data takes less time to copy than to ask the system for.
constexpr std::size_t kSmallestGap = 16 << 10;
constexpr std::size_t kReadAhead = 4 << 10;
// A key and a length, or a key and a number.
constexpr std::size_t kLongestHeader = 20;

// The fields that lead to an initializer, and those that hold its data.
constexpr std::array<std::uint32_t, 2> kGraphThenInitializer{7, 5};
constexpr std::uint32_t kFloatData = 4, kRawData = 9;

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& path) : file_(path) {
  const std::size_t size = file_->size();
  if (size == 0) {
    content_ = file_->read_all();
    return;
  }
  outline_ = std::make_unique_for_overwrite<char[]>(size);
  content_.bytes = std::as_bytes(std::span(outline_.get(), size));
  try {
    read_around_data({outline_.get(), size}, kGraphThenInitializer);
  } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): the parser says what is wrong
  }
  read_up_to(outline_.get() + size);
}

// Far enough for the header of a field that starts there, too.
void ModelFile::read_up_to(const char* end) {
  const std::size_t size = content_.bytes.size(), wanted = end - outline_.get();
  if (done_ >= std::min(wanted + kLongestHeader, size)) return;
  const std::span part(outline_.get() + done_, outline_.get() + std::min(wanted + kReadAhead, size));
  prefer_huge_pages(part.data(), part.size());
  file_->read(done_, part);
  done_ += part.size();
}

void ModelFile::read_around_data(std::string_view message, std::span<const std::uint32_t> path) {
  protozero::pbf_reader in(message.data(), message.size());
  for (read_up_to(in.data().data()); in.next(); read_up_to(in.data().data())) {
    const bool is_wanted =
        path.empty() ? in.tag() == kRawData || in.tag() == kFloatData : in.tag() == path[0];
    if (!is_wanted || in.wire_type() != protozero::pbf_wire_type::length_delimited) {
      in.skip();
      continue;
    }
    const auto view = in.get_view();
    const std::string_view content(view.data(), view.size());
    if (content.size() < kSmallestGap) continue;
    if (path.empty()) {
      gaps_.push_back(content);
      done_ = content.data() + content.size() - outline_.get();
    } else {
      read_around_data(content, path.subspan(1));
    }
  }
}

void ModelFile::copy(std::string_view chunk, char* target) const {
  if (std::ranges::binary_search(gaps_, chunk.data(), {}, [](std::string_view gap) { return gap.data(); })) {
    file_->read(chunk.data() - outline_.get(), {target, chunk.size()});
  } else {
    chunk.copy(target, chunk.size());
  }
}

std::vector<std::byte> ModelFile::whole() const {
  std::vector<std::byte> bytes(outline().begin(), outline().end());
  for (const std::string_view gap : gaps_)
    copy(gap, reinterpret_cast<char*>(bytes.data()) + (gap.data() - outline_.get()));
  return bytes;
}

}  // namespace kaon::onnx
