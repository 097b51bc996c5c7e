#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "onnx/catalog.h"
#include "onnx/external_data.h"
#include "onnx/random_series.h"
#include "onnx/scope.h"
#include "onnx/tap.h"

namespace kaon::onnx {

// How the error of a node ends, if the catalog has not checked the model and lacks its operator.
inline constexpr std::string_view kMissingOperator = "the operator is missing";

// Walks a model's graphs and functions, and hands each node to its lowering.
class Importer {
 public:
  Importer(const Catalog& catalog, const DataSource& data, const Taps& taps, RandomSeries* series = nullptr)
      : catalog_(catalog), taps_(taps), external_data_(data), series_(series) {}

  // `scope` holds the graph's inputs. Returns its outputs.
  Operands lower_graph(const proto::Graph& graph, Scope& scope);

  ExternalData& external_data() { return external_data_; }
  // What an earlier import of the model was given for this node, or else `fresh`.
  HostPointer series_of(const std::string& node, HostPointer fresh);
  // Records that the model computes in `type`.
  void note_precision(DataType type);
  DataType lowest_precision() const { return lowest_precision_; }

 private:
  void define_initializers(const proto::Graph& graph, Scope& scope);
  void lower_nodes(std::span<const proto::Node> nodes, Scope& scope);
  void lower_node(const proto::Node& node, const graph::Origin& origin, Scope& scope);
  void tap_outputs(const proto::Node& node, const ModelNode& identity, const Scope& scope) const;
  Operands call(const Scope::Call& call, Operands arguments);

  const Catalog& catalog_;
  const Taps& taps_;
  ExternalData external_data_;
  RandomSeries* series_;
  std::map<std::string, int> series_begun_;
  DataType lowest_precision_ = DataType::Float32;
  std::int64_t nodes_lowered_ = 0;
  std::int64_t next_position_ = 0;
  int nesting_ = 0;
};

}  // namespace kaon::onnx
