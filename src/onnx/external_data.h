#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>

#include "kaon/tensor.h"
#include "onnx/proto.h"

namespace kaon::onnx {

// Reads the tensors that a model keeps in files of their own, which must lie in one folder or below it.
class ExternalData {
 public:
  // An empty `folder` allows no file.
  explicit ExternalData(std::filesystem::path folder = {}) : folder_(std::move(folder)) {}

  Tensor read(const proto::Entries& entries, DataType type, const Shape& shape);

 private:
  void open(std::string_view location);

  std::filesystem::path folder_;
  // Tensors mostly share one file, so the last stays open.
  std::string location_;
  std::ifstream file_;
  std::uint64_t file_size_ = 0;
};

}  // namespace kaon::onnx
