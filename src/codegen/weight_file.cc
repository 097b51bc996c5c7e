#include "codegen/weight_file.h"

#include <bit>
#include <cstring>
#include <utility>

#include "base/fail.h"
#include "base/tensor_values.h"
#include "codegen/spelling.h"
#include "codegen/text.h"
#include "standalone/checksum.h"

namespace kaon::codegen {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors are little-endian");

// "F32", "BF16", "U8"
std::string dtype_of(DataType type) {
  if (type == DataType::Bool) return "BOOL";
  if (type == DataType::BFloat16) return "BF16";
  return text(static_cast<char>(name_of(type)[0] - 'a' + 'A'), 8 * size_of(type));
}

// The format has no strings, so they go as bytes, each with its NUL.
graph::TensorPointer as_stored(const graph::TensorPointer& tensor) {
  if (tensor->type() != DataType::String) return tensor;
  std::string joined;
  for (const char* element : tensor->values<const char*>()) joined.append(element).push_back('\0');
  return std::make_shared<const Tensor>(TensorView(DataType::UInt8, joined.data(), {std::ssize(joined)}));
}

// The JSON with its length before it, padded so that the data start at a multiple of 8.
std::string header_of(std::string_view model, const std::vector<graph::TensorPointer>& stored) {
  std::string json = text(R"({"__metadata__":{"kaon":")", KAON_VERSION, R"(","model":")", model, "\"}");
  std::size_t end = 0;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const Tensor& tensor = *stored[i];
    const std::size_t begin = std::exchange(end, end + tensor.byte_size());
    json += text(",\"", i, R"(":{"dtype":")", dtype_of(tensor.type()), R"(","shape":)",
                 to_string(tensor.shape()), R"(,"data_offsets":[)", begin, ",", end, "]}");
  }
  json += '}';
  json.resize((json.size() + 7) / 8 * 8, ' ');
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{json.size()});
  return std::string(length.begin(), length.end()) + json;
}

}  // namespace

int WeightFile::add(const graph::TensorPointer& tensor) {
  const auto [entry, added] = numbers_.try_emplace(tensor, static_cast<int>(tensors_.size()));
  if (!added) return entry->second;
  // Each variant of a model has its own copies.
  const std::uint64_t sum = standalone::checksum(0, tensor->data(), tensor->byte_size());
  for (auto [match, end] = by_checksum_.equal_range(sum); match != end; ++match) {
    if (are_identical(*tensors_[match->second], *tensor)) return entry->second = match->second;
  }
  by_checksum_.emplace(sum, entry->second);
  tensors_.push_back(tensor);
  return entry->second;
}

WeightFile::Written WeightFile::write(std::string_view model) const {
  std::vector<graph::TensorPointer> stored;
  std::size_t size = 0;
  for (const graph::TensorPointer& tensor : tensors_)
    size += stored.emplace_back(as_stored(tensor))->byte_size();
  std::string bytes = header_of(model, stored);
  const std::size_t header_bytes = bytes.size();
  bytes.reserve(header_bytes + size);
  std::uint64_t sum = standalone::checksum(0, bytes.data(), header_bytes);
  std::string entries;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const Tensor& tensor = *stored[i];
    bytes.append(static_cast<const char*>(tensor.data()), tensor.byte_size());
    sum = standalone::checksum(sum, tensor.data(), tensor.byte_size());
    entries +=
        text("        {", spell_type(tensors_[i]->type()), ", ", braced(tensors_[i]->shape(), spell_integer),
             ", ", tensor.byte_size(), "},  // ", i, "\n");
  }
  return {std::move(bytes), text("{\n    .model = ", quote(model), ",\n    .kaon_version = ",
                                 quote(KAON_VERSION), ",\n    .header_bytes = ", header_bytes,
                                 ",\n    .checksum = ", sum, "U,\n    .tensors = {\n", entries, "    }}")};
}

std::string embed(std::string_view bytes) {
  constexpr std::size_t kBytesPerLine = 1024;
  std::string lines;
  for (std::size_t offset = 0; offset < bytes.size(); offset += kBytesPerLine) {
    lines.append(quote(bytes.substr(offset, kBytesPerLine))).push_back('\n');
  }
  return lines;
}

}  // namespace kaon::codegen
