// The tensors that a model keeps in files of their own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/file.h"
#include "kaon/tensor.h"
#include "onnx/model_file.h"
#include "onnx/proto.h"

namespace kaon::onnx {

// The files must lie in or below one of two folders, also when links are followed.
struct DataSource {
  using Files = std::map<std::string, FileContent, std::less<>>;

  std::filesystem::path folder{};  // an empty one allows no file
  // The other is where this file really is. Caches and software releases link to each file of a model.
  std::filesystem::path model{};
  // If set, the files are not read again.
  std::shared_ptr<const Files> kept{};
  // If set, the model was parsed from its outline.
  const ModelFile* outlined = nullptr;
};

// `source`, with a copy of every file that the model names.
DataSource keep_files(const proto::Model& model, DataSource source);

class ExternalData {
 public:
  explicit ExternalData(DataSource source = {}) : source_(std::move(source)) {}

  Tensor read(const proto::Entries& entries, DataType type, const Shape& shape);
  // Data that the model's own file holds.
  void copy(std::string_view chunk, char* target) const;
  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  void open(std::string_view location);

  DataSource source_;
  std::uint64_t bytes_read_ = 0;
  // Tensors mostly share one file, so the last stays open.
  std::string location_;
  const std::byte* kept_ = nullptr;
  std::optional<OpenFile> file_;
  std::uint64_t file_size_ = 0;
};

}  // namespace kaon::onnx
