#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "kaon/export.h"

namespace kaon {

// A node of the ONNX model.
struct ModelNode {
  std::string op_type;
  std::string name;           // may be empty
  std::string output;         // the first
  std::int64_t position = 0;  // rises in the order in which nodes are imported

  const std::string& name_or_output() const { return name.empty() ? output : name; }
};

// "Gather node 'lookup'"
KAON_API std::string to_string(const ModelNode& node);
// "Conv 'conv1', Relu 'relu1'"
KAON_API std::string to_string(std::span<const ModelNode> nodes);

}  // namespace kaon
