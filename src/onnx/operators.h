// The operator table: every operator that Kaon runs, and the function that lowers it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "graph/builder.h"

namespace kaon::onnx {

class NodeContext;

inline constexpr std::string_view kOnnx;
inline constexpr std::string_view kOnnxMl = "ai.onnx.ml";
inline constexpr std::string_view kMicrosoft = "com.microsoft";

// The newest version of the default domain whose meaning the table knows.
inline constexpr int kLatestOpset = 29;

// Returns the node's first output, or null after setting it on the context.
using Lowering = graph::Value (*)(NodeContext&, graph::Builder&);

// An entry holds from opset `since` until a later entry for the same operator.
struct Operator {
  std::string_view domain;
  std::string_view name;
  int since;
  Lowering lower;
  std::string_view notes = {};  // limits, for the manual
};

struct Family {
  std::string_view title;
  std::vector<Operator> operators;
};

std::span<const Family> operator_families();

// Null if there is no such operator in that version of the domain.
const Operator* find_operator(std::string_view domain, std::string_view name, std::int64_t version);

}  // namespace kaon::onnx
