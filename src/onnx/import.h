#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "graph/builder.h"
#include "kaon/session.h"
#include "onnx/external_data.h"
#include "onnx/proto.h"
#include "onnx/random_series.h"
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
  // The initializers that are listed as inputs too. Those that a call feeds are parameters, after `inputs`.
  std::vector<TensorInfo> overridable;
  // The inputs that declare no shape. The first answer is a vector of their ranks, and needs no graph.
  std::vector<std::size_t> unranked_inputs;
  std::uint64_t external_bytes = 0;
  bool makes_text = false;  // see Region::note_text
};

inline constexpr std::int64_t kNotFed = -1;

using Answers = std::vector<graph::TensorPointer>;

struct ImportOptions {
  DataSource data;
  graph::Evaluator evaluator;
  Logger logger;
  std::vector<std::shared_ptr<const CustomOperator>> custom_operators;
  Tracer tracer{};
  // The first answer also has the rank of each overridable initializer, or kNotFed, after any other ranks.
  bool feeds_initializers = false;
  // If set, imports with these options must take turns.
  std::shared_ptr<RandomSeries> random_series{};
};

// Only the metadata, and the inputs and outputs as they are declared, without any of an unsupported type.
ImportedModel declared_model(const proto::Model& source);

// Nothing in the result refers to `bytes` or to a file.
ImportedModel import_model(std::span<const std::byte> bytes, const ImportOptions& options,
                           const Answers& answers = {});

}  // namespace kaon::onnx
