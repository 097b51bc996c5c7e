// Collects a model's constants for one safetensors file.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ops.h"

namespace kaon::codegen {

class WeightFile {
 public:
  struct Written {
    std::string bytes;
    std::string manifest;  // the initialiser of a standalone::Manifest
  };

  // Returns its number. A tensor is stored once.
  int add(const graph::TensorPointer& tensor);
  Written write(std::string_view model) const;

 private:
  std::vector<graph::TensorPointer> tensors_;
  std::map<const Tensor*, int> numbers_;
};

// The file as one string literal over many lines.
std::string embed(std::string_view bytes);

}  // namespace kaon::codegen
