#include "onnx/external_data.h"

#include <charconv>
#include <optional>
#include <system_error>

#include "base/fail.h"

namespace kaon::onnx {
namespace {

namespace fs = std::filesystem;

std::uint64_t parse_size(std::string_view key, std::string_view digits) {
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || stop != digits.data() + digits.size()) {
    invalid_model("the external data's ", key, " is '", digits, "', which is not a size");
  }
  return value;
}

bool leaves_folder(const fs::path& relative) {
  return relative.empty() || relative.is_absolute() || *relative.lexically_normal().begin() == "..";
}

}  // namespace

void ExternalData::open(std::string_view location) {
  if (location.empty()) invalid_model("the external data has no location");
  if (location == location_) return;
  if (folder_.empty()) {
    invalid_model("the data is in the external file '", location, "', and no folder was given to look in");
  }
  const auto refuse_if_outside = [&](const fs::path& relative) {
    if (!leaves_folder(relative)) return;
    invalid_model("the external data file '", location, "' is outside the model's folder");
  };
  refuse_if_outside(location);
  const fs::path path = folder_ / location;
  try {
    refuse_if_outside(fs::canonical(path).lexically_relative(fs::canonical(folder_)));  // through a link
    file_size_ = fs::file_size(path);
  } catch (const fs::filesystem_error& error) {
    fail(ErrorCode::Io, "cannot read the external data file '", path.string(), "': ", error.code().message());
  }
  file_ = std::ifstream(path, std::ios::binary);
  location_ = location;
}

Tensor ExternalData::read(const proto::Entries& entries, DataType type, const Shape& shape) {
  std::string_view location;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;
  for (const auto& [key, value] : entries) {
    if (key == "location") location = value;
    if (key == "offset") offset = parse_size(key, value);
    if (key == "length") length = parse_size(key, value);
  }
  open(location);

  const auto count = static_cast<std::uint64_t>(shape.element_count());
  if (offset > file_size_ || (file_size_ - offset) / size_of(type) < count) {
    invalid_model("the external data file '", location, "' is too short: it has ", file_size_,
                  " bytes, and should hold ", type, " ", to_string(shape), " from offset ", offset);
  }
  const std::uint64_t size = count * size_of(type);
  if (length && *length != size) invalid_model("the external data has length ", *length, ", expected ", size);

  Tensor tensor(type, shape);
  file_.seekg(static_cast<std::streamoff>(offset));
  if (!file_.read(static_cast<char*>(tensor.mutable_data()), static_cast<std::streamsize>(size))) {
    fail(ErrorCode::Io, "cannot read the external data file '", (folder_ / location).string(), "'");
  }
  return tensor;
}

}  // namespace kaon::onnx
