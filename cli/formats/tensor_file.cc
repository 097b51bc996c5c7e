#include "formats/tensor_file.h"

#include <algorithm>
#include <cctype>
#include <memory>

#include "formats/elements.h"
#include "formats/npy.h"
#include "formats/npz.h"
#include "support/failure.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

namespace fs = std::filesystem;

StoredTensor open_npy(const fs::path& path) {
  const auto read = [path](DataType type) {
    FileSource source(path);
    return read_npy(source, type);
  };
  const std::string stem = path.stem().string();
  return {path.string(), stem, number_after("input_", stem), read};
}

std::vector<StoredTensor> open_npz(const fs::path& path) {
  const auto archive = concerning(path.string(), [&] { return std::make_shared<NpzReader>(path); });
  std::vector<StoredTensor> arrays;
  for (const std::string& name : archive->names()) {
    const auto read = [archive, array = arrays.size()](DataType type) { return archive->read(array, type); };
    arrays.push_back({fmt::format("{}['{}']", path.string(), name), name, number_after("arr_", name), read});
  }
  return arrays;
}

StoredTensor open_pb(const fs::path& path) {
  const auto stored = std::make_shared<NamedTensor>(read_pb(path));
  const auto read = [stored](DataType type) { return converted(std::move(stored->tensor), type); };
  const std::string stem = path.stem().string();
  return {path.string(), stored->name.empty() ? stem : stored->name, number_after("input_", stem), read};
}

}  // namespace

std::optional<FileFormat> format_of(const fs::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  if (extension == ".npy") return FileFormat::Npy;
  if (extension == ".npz") return FileFormat::Npz;
  if (extension == ".pb") return FileFormat::Pb;
  return std::nullopt;
}

std::vector<StoredTensor> open_tensor_file(const fs::path& path) {
  if (fs::file_size(path) == 0) fail(ErrorCode::Io, "{}: the file is empty", path.string());
  const std::optional<FileFormat> format = format_of(path);
  if (!format) fail(ErrorCode::InvalidArgument, "{}: expected a .npy, .npz or .pb file", path.string());
  if (format == FileFormat::Npz) return open_npz(path);
  return {format == FileFormat::Npy ? open_npy(path) : open_pb(path)};
}

NamedTensor read_pb(const fs::path& path) {
  return concerning(path.string(), [&] {
    FileSource source(path);
    std::vector<std::byte> bytes(source.remaining());
    source.read(bytes.data(), bytes.size());
    try {
      return decode_tensor(bytes);
    } catch (const Error& error) {
      // What is damaged is a data file, not the model.
      throw Error(error.code() == ErrorCode::InvalidModel ? ErrorCode::Io : error.code(), error.what());
    }
  });
}

void write_tensor_file(FileFormat format, std::span<const Input> tensors, const WriteAt& write) {
  if (format == FileFormat::Npz) {
    write_npz(tensors, write);
  } else if (format == FileFormat::Npy) {
    const NpyImage image(tensors[0].tensor);
    write(0, image.header());
    write(image.header().size(), image.elements());
  } else {
    const std::string bytes = encode_tensor(tensors[0].name, tensors[0].tensor);
    write(0, std::as_bytes(std::span(bytes)));
  }
}

}  // namespace kaon::cli
