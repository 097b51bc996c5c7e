#include "onnx/tensor_data.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <protozero/pbf_writer.hpp>
#include <protozero/varint.hpp>

#include "base/fail.h"
#include "onnx/element_type.h"

namespace kaon {
namespace onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "tensor data is copied as it lies in the file");

using Field = proto::Tensor::Field;
using Chunk = proto::Tensor::Chunk;

// A few bytes of sparse tensor could otherwise ask for any amount of memory.
constexpr std::int64_t kMaxSparseElements = std::int64_t{1} << 28;

Field typed_field(DataType type) {
  switch (type) {
    case DataType::Float32: return Field::Floats;
    case DataType::Float64: return Field::Doubles;
    case DataType::Int64: return Field::Int64s;
    case DataType::UInt32:
    case DataType::UInt64: return Field::UInt64s;
    default: return Field::Int32s;
  }
}

bool holds_varints(Field field) {
  return field == Field::Int32s || field == Field::Int64s || field == Field::UInt64s;
}

Shape to_shape(std::span<const std::int64_t> sizes) {
  try {
    return Shape(sizes);
  } catch (const Error& error) {
    invalid_model(error.what());
  }
}

std::size_t count_elements(const Chunk& chunk, std::size_t element_size) {
  if (holds_varints(chunk.field)) {
    return std::ranges::count_if(chunk.bytes, [](unsigned char byte) { return byte < 0x80; });
  }
  if (chunk.bytes.size() % element_size != 0) invalid_model("the data ends in the middle of an element");
  return chunk.bytes.size() / element_size;
}

// Returns the end of what it wrote.
char* decode(const Chunk& chunk, std::size_t element_size, const ExternalData& files, char* out) {
  if (!holds_varints(chunk.field)) {
    files.copy(chunk.bytes, out);
    return out + chunk.bytes.size();
  }
  const char* in = chunk.bytes.data();
  const char* end = in + chunk.bytes.size();
  try {
    for (; in != end; out += element_size) {
      const std::uint64_t value = protozero::decode_varint(&in, end);
      std::memcpy(out, &value, element_size);
    }
  } catch (const protozero::exception&) {
    invalid_model("the data holds a damaged integer");
  }
  return out;
}

Tensor load_embedded(const proto::Tensor& source, DataType type, const Shape& shape,
                     const ExternalData& files) {
  const bool is_raw = std::ranges::any_of(
      source.chunks, [](const Chunk& chunk) { return chunk.field == Field::Raw && !chunk.bytes.empty(); });
  const Field field = is_raw ? Field::Raw : typed_field(type);

  std::size_t count = 0;
  for (const Chunk& chunk : source.chunks) {
    if (chunk.field == field) count += count_elements(chunk, size_of(type));
  }
  if (std::cmp_not_equal(count, shape.element_count())) {
    invalid_model("the data has ", count, " elements, but the shape ", to_string(shape), " needs ",
                  shape.element_count());
  }
  Tensor tensor(type, shape);
  char* out = static_cast<char*>(tensor.mutable_data());
  for (const Chunk& chunk : source.chunks) {
    if (chunk.field == field) out = decode(chunk, size_of(type), files, out);
  }
  return tensor;
}

// `index` is a position in the flattened tensor, or a coordinate for each axis.
std::int64_t flat_position(std::span<const std::int64_t> index, const Shape& shape) {
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const std::int64_t size = index.size() == 1 ? shape.element_count() : shape[axis];
    if (index[axis] < 0 || index[axis] >= size) {
      invalid_model("the sparse index ", index[axis], " is outside the shape ", to_string(shape));
    }
    position = position * size + index[axis];
  }
  return position;
}

}  // namespace

Tensor load_tensor(const proto::Tensor& source, ExternalData& external) {
  const DataType type = to_data_type(source.type);
  const Shape shape = to_shape(source.shape);
  if (type == DataType::String) {
    if (source.strings.size() != static_cast<std::size_t>(shape.element_count())) {
      invalid_model("the data has ", source.strings.size(), " strings, but the shape is ", to_string(shape));
    }
    return {source.strings, shape};
  }
  Tensor tensor = source.is_external ? external.read(source.external_data, type, shape)
                                     : load_embedded(source, type, shape, external);
  if (type == DataType::Bool) {
    for (auto& byte : std::span(static_cast<std::uint8_t*>(tensor.mutable_data()), tensor.size())) {
      byte = byte != 0 ? 1 : 0;
    }
  }
  return tensor;
}

std::shared_ptr<const Tensor> load_widened(const proto::Tensor& source, ExternalData& external) {
  constexpr int kUInt4 = 21, kInt4 = 22, kUInt2 = 25, kInt2 = 26;
  const bool is_signed = source.type == kInt4 || source.type == kInt2;
  if (!is_signed && source.type != kUInt4 && source.type != kUInt2) return nullptr;
  const unsigned bits = source.type < kUInt2 ? 4 : 2, per_byte = 8 / bits,
                 sign = is_signed ? 1U << (bits - 1) : 0;
  const Shape shape = to_shape(source.shape);
  proto::Tensor as_bytes = source;
  as_bytes.type = static_cast<int>(DataType::UInt8);
  as_bytes.shape = {shape.element_count() / per_byte + (shape.element_count() % per_byte != 0 ? 1 : 0)};
  const Tensor packed = load_tensor(as_bytes, external);
  const auto bytes = packed.values<std::uint8_t>();
  Tensor wide(is_signed ? DataType::Int8 : DataType::UInt8, shape);
  auto* out = static_cast<std::uint8_t*>(wide.mutable_data());
  for (std::size_t i = 0; i < wide.size(); ++i) {
    out[i] = static_cast<std::uint8_t>(
        ((bytes[i / per_byte] >> (i % per_byte * bits) & ((1U << bits) - 1)) ^ sign) - sign);
  }
  return std::make_shared<const Tensor>(std::move(wide));
}

Tensor load_tensor(const proto::SparseTensor& source, ExternalData& external) {
  const Tensor values = load_tensor(source.values, external);
  const Tensor indices = load_tensor(source.indices, external);
  const Shape shape = to_shape(source.shape);
  if (values.type() == DataType::String) unsupported("a sparse tensor of strings is not supported");
  if (shape.element_count() > kMaxSparseElements) {
    unsupported("a sparse tensor may have at most ", kMaxSparseElements, " elements, zeros included");
  }
  const std::size_t width = indices.shape().rank() == 1 ? 1 : shape.rank();
  if (indices.type() != DataType::Int64 || width == 0 || indices.size() != values.size() * width) {
    invalid_model("the sparse indices, ", indices.type(), " ", to_string(indices.shape()), ", do not fit ",
                  values.size(), " values in the shape ", to_string(shape));
  }

  Tensor dense(values.type(), shape);
  auto* out = static_cast<char*>(dense.mutable_data());
  std::fill_n(out, dense.byte_size(), 0);
  const std::size_t size = size_of(values.type());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t position =
        flat_position(indices.values<std::int64_t>().subspan(i * width, width), shape);
    std::memcpy(out + position * size, static_cast<const char*>(values.data()) + i * size, size);
  }
  return dense;
}

}  // namespace onnx

NamedTensor decode_tensor(std::span<const std::byte> bytes) {
  const onnx::proto::Tensor source = onnx::proto::parse_tensor(bytes);
  onnx::ExternalData no_files;
  return {std::string(source.name), onnx::load_tensor(source, no_files)};
}

std::string encode_tensor(std::string_view name, const TensorView& tensor) {
  if (tensor.byte_size() > INT32_MAX) invalid_argument("an ONNX tensor file holds less than 2 GiB");
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const std::int64_t size : tensor.shape()) writer.add_int64(1, size);
  writer.add_int32(2, static_cast<std::int32_t>(tensor.type()));
  writer.add_string(8, name.data(), name.size());
  if (tensor.type() == DataType::String) {
    for (const char* element : tensor.values<const char*>()) writer.add_bytes(6, element);
  } else {
    writer.add_bytes(9, static_cast<const char*>(tensor.data()), tensor.byte_size());
  }
  return bytes;
}

}  // namespace kaon
