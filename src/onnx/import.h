#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

#include "graph/builder.h"
#include "kaon/session.h"

namespace kaon::onnx {

// The graph's parameters and outputs are in the order of `inputs` and `outputs`, and have their types.
struct ImportedModel {
  graph::Graph graph;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  Metadata metadata;
  DataType lowest_precision = DataType::Float32;
};

// Nothing in the result refers to `bytes` or to a file. An empty `data_folder` allows no external data.
ImportedModel import_model(std::span<const std::byte> bytes, const std::filesystem::path& data_folder,
                           const graph::Evaluator& evaluator, const Logger& logger);

}  // namespace kaon::onnx
