// Collects a model's constants for one safetensors file.
#pragma once

#include <cstdint>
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

  // Returns its number. Equal tensors are stored once.
  int add(const graph::TensorPointer& tensor);
  Written write(std::string_view model) const;

 private:
  std::vector<graph::TensorPointer> tensors_;
  std::map<graph::TensorPointer, int> numbers_;
  std::multimap<std::uint64_t, int> by_checksum_;
};

// The file as one string literal over many lines.
std::string embed(std::string_view bytes);

}  // namespace kaon::codegen
