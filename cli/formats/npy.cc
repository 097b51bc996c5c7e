#include "formats/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "formats/elements.h"
#include "formats/npy_header.h"
#include "kaon/text.h"
#include "support/failure.h"

namespace kaon::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::int64_t kChunkElements = 16384;

// Gives the row-major position of each element of a column-major array in turn.
class ColumnMajorWalk {
 public:
  explicit ColumnMajorWalk(const Shape& shape) : shape_(shape) {
    std::size_t stride = 1;
    for (std::size_t axis = shape.rank(); axis-- > 0;) {
      strides_[axis] = stride;
      stride *= static_cast<std::size_t>(shape[axis]);
    }
  }

  std::size_t next() {
    const std::size_t current = position_;
    for (std::size_t axis = 0; axis < shape_.rank(); ++axis) {
      position_ += strides_[axis];
      if (++index_[axis] < static_cast<std::size_t>(shape_[axis])) break;
      position_ -= index_[axis] * strides_[axis];
      index_[axis] = 0;
    }
    return current;
  }

 private:
  Shape shape_;
  std::array<std::size_t, Shape::kMaxRank> strides_{};
  std::array<std::size_t, Shape::kMaxRank> index_{};
  std::size_t position_ = 0;
};

void require_exact_length(const NpyHeader& header, std::uint64_t length) {
  const auto count = static_cast<std::uint64_t>(header.shape.element_count());
  const std::size_t width =
      header.type == DataType::String ? header.characters * sizeof(char32_t) : size_of(header.type);
  if (count > length / width) {
    fail(ErrorCode::Io, "the file is truncated: {} bytes are too few for {} {}", length, name_of(header.type),
         to_string(header.shape));
  }
  if (count * width != length) fail(ErrorCode::Io, "{} stray bytes follow the array", length - count * width);
}

// The next `count` elements, in the file's type and this machine's byte order.
Tensor read_chunk(ByteSource& source, const NpyHeader& header, std::int64_t count) {
  Tensor chunk(header.type, {count});
  const std::span bytes(static_cast<unsigned char*>(chunk.mutable_data()), chunk.byte_size());
  source.read(bytes.data(), bytes.size());
  if (header.type == DataType::Bool) {
    for (unsigned char& byte : bytes) byte = byte != 0 ? 1 : 0;
  } else if (header.big_endian) {
    const std::size_t width = size_of(header.type);
    for (std::size_t at = 0; at < bytes.size(); at += width) std::ranges::reverse(bytes.subspan(at, width));
  }
  return chunk;
}

Tensor read_strings(ByteSource& source, const NpyHeader& header) {
  const NpyHeader units{.type = DataType::UInt32, .big_endian = header.big_endian};
  std::vector<std::string> texts(header.shape.element_count());
  ColumnMajorWalk walk(header.shape);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    std::string text = to_utf8(read_chunk(source, units, header.characters).values<std::uint32_t>());
    text.erase(text.find_last_not_of('\0') + 1);
    texts[header.fortran_order ? walk.next() : i] = std::move(text);
  }
  return {std::vector<std::string_view>(texts.begin(), texts.end()), header.shape};
}

// A row of characters for each string.
Tensor as_characters(std::span<const char* const> strings) {
  std::size_t longest = 1;
  for (const char* text : strings) longest = std::max(longest, from_utf8(text).size());
  Tensor rows(DataType::UInt32, {std::ssize(strings), static_cast<std::int64_t>(longest)});
  auto next = rows.mutable_values<std::uint32_t>().begin();
  for (const char* text : strings) {
    std::vector<std::uint32_t> row = from_utf8(text);
    row.resize(longest);
    next = std::ranges::copy(row, next).out;
  }
  return rows;
}

}  // namespace

Tensor read_npy(ByteSource& source, DataType type) {
  const NpyHeader header = read_npy_header(source);
  if (header.type == DataType::BFloat16 && type != DataType::BFloat16) {
    fail(ErrorCode::InvalidArgument, "raw two-byte elements can be read only as bfloat16, not as {}",
         name_of(type));
  }
  require_exact_length(header, source.remaining());
  if (header.type == DataType::String) return converted(read_strings(source, header), type);

  Tensor tensor(type, header.shape);
  auto* elements = static_cast<std::byte*>(tensor.mutable_data());
  const std::size_t width = size_of(type);
  const std::int64_t total = header.shape.element_count();
  ColumnMajorWalk walk(header.shape);
  for (std::int64_t done = 0; done < total; done += kChunkElements) {
    const Tensor chunk = converted(read_chunk(source, header, std::min(kChunkElements, total - done)), type);
    const auto* bytes = static_cast<const std::byte*>(chunk.data());
    if (header.fortran_order) {
      for (std::size_t i = 0; i < chunk.size(); ++i) {
        std::memcpy(elements + walk.next() * width, bytes + i * width, width);
      }
    } else {
      std::memcpy(elements + static_cast<std::size_t>(done) * width, bytes, chunk.byte_size());
    }
  }
  return tensor;
}

NpyImage::NpyImage(const TensorView& tensor) : view_(tensor) {
  if (tensor.type() == DataType::String) {
    widened_ = as_characters(tensor.values<const char*>());
    view_ = TensorView(widened_.type(), widened_.data(), widened_.shape());
    header_ = encode_npy_header(tensor.type(), tensor.shape(), widened_.shape()[1]);
    return;
  }
  if (tensor.type() == DataType::BFloat16) {
    widened_ = Tensor(DataType::Float32, tensor.shape());
    convert_elements(tensor, DataType::Float32, widened_.mutable_data());
    view_ = TensorView(widened_.type(), widened_.data(), widened_.shape());
  }
  header_ = encode_npy_header(view_.type(), view_.shape());
}

}  // namespace kaon::cli
