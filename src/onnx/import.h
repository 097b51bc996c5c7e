#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "graph/builder.h"
#include "kaon/session.h"
#include "onnx/proto.h"
#include "onnx/tap.h"

namespace kaon::onnx {

// The graph's parameters and outputs are in the order of `inputs` and `outputs`, and have their types.
struct ImportedModel {
  graph::Graph graph;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  Metadata metadata;
  DataType lowest_precision = DataType::Float32;
  // The model's structure depends on its inputs, and the graph's one output is the next answer that the
  // import needs (see region.h). The outputs are described as the model declares them.
  bool is_question = false;
  // The inputs that declare no shape. The first answer is a vector of their ranks, and needs no graph.
  std::vector<std::size_t> unranked_inputs;
};

using Answers = std::vector<graph::TensorPointer>;

struct ImportOptions {
  std::filesystem::path data_folder;  // an empty one allows no external data
  graph::Evaluator evaluator;
  Logger logger;
  std::vector<std::shared_ptr<const CustomOperator>> custom_operators;
  Tracer tracer{};
};

// Only the metadata, and the inputs and outputs as they are declared, without any of an unsupported type.
ImportedModel declared_model(const proto::Model& source);

// Nothing in the result refers to `bytes` or to a file.
ImportedModel import_model(std::span<const std::byte> bytes, const ImportOptions& options,
                           const Answers& answers = {});

}  // namespace kaon::onnx
