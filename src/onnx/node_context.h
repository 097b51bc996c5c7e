// What a lowering sees of its node. Whatever is missing or of the wrong kind throws, and the importer puts
// the node's name before the message.
//
//   Value softmax(NodeContext& node, Builder& b) {
//     return b.softmax(node.input(0), node.axis_attribute("axis", -1, node.input(0)->rank()));
//   }
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/builder.h"
#include "onnx/operand.h"
#include "onnx/proto.h"
#include "onnx/random_series.h"

namespace kaon::onnx {

class Importer;
class Region;
class Scope;
struct Operator;

using Ints = std::vector<std::int64_t>;

class NodeContext {
 public:
  NodeContext(Importer& importer, const Scope& scope, const proto::Node& node, graph::Origin origin,
              int version, Operands inputs);
  // Runs the lowering, and returns an operand for each of the node's outputs.
  Operands lower(const Operator& entry);
  // The same with another operator's lowering, on other inputs.
  Operands lower_instead(const Operator& entry, int version, Operands inputs) const;

  graph::Builder& builder() const;
  Region& region() const;
  std::string_view op_type() const { return op_type_; }
  // The opset version of the node's domain.
  int version() const { return version_; }

  // Inputs. A 16-bit float arrives as float32; `input_type` is ONNX's type.
  std::size_t input_count() const { return inputs_.size(); }
  bool has_input(std::size_t index) const;
  const Operand& operand(std::size_t index) const;
  graph::Value input(std::size_t index) const { return as_tensor(operand(index)).value; }
  graph::Value input(std::size_t index, int rank) const;
  // Null if it is left out.
  graph::Value optional_input(std::size_t index) const { return has_input(index) ? input(index) : nullptr; }
  graph::Values inputs() const;
  DataType input_type(std::size_t index) const { return as_tensor(operand(index)).type; }

  // The elements of an input that only decides sizes. It may be computed in a run, which checks `range`.
  graph::Dims sizes_input(std::size_t index, graph::Interval range = {INT64_MIN, INT64_MAX}) const;
  // The same for a list that older opsets give as an attribute.
  graph::Dims sizes(std::string_view attribute, std::size_t index,
                    graph::Interval range = {INT64_MIN, INT64_MAX}) const;

  // The data of an input that decides the graph's structure, such as a list of axes, converted to `type`.
  // Every such input is fetched here. If it is not known at load, the model is compiled for each value that
  // its runs give (see region.h). `role` names it in the error if a loop computes it: "the axes".
  graph::TensorPointer structural_input(std::size_t index, DataType type, std::string_view role) const;
  // The same for one number.
  double structural_number(std::size_t index, std::string_view role) const;
  // The same for a size, which a run then checks.
  std::int64_t structural_size(const graph::Dim& size, std::string_view role) const;
  // The same for an optional list of integers, which older opsets give as an attribute.
  std::optional<Ints> structural_ints(std::string_view attribute, std::size_t index) const;

  // Attributes. One without a fallback is required.
  bool has_attribute(std::string_view name) const;
  const proto::Attribute& attribute(std::string_view name) const;
  const proto::Attribute& attribute(std::string_view name, proto::Attribute::Kind kind) const;
  std::int64_t int_attribute(std::string_view name, std::optional<std::int64_t> fallback = {}) const;
  float float_attribute(std::string_view name, std::optional<float> fallback = {}) const;
  std::string_view string_attribute(std::string_view name,
                                    std::optional<std::string_view> fallback = {}) const;
  bool flag(std::string_view name, bool fallback = false) const;
  // In [0, rank); a negative one counts from the end.
  int axis_attribute(std::string_view name, std::optional<std::int64_t> fallback, int rank) const;
  DataType type_attribute(std::string_view name, std::optional<DataType> fallback = {}) const;
  // The position in `options` of a string attribute; the first is the default.
  std::size_t choice(std::string_view name, std::initializer_list<std::string_view> options) const;
  Ints ints_attribute(std::string_view name, std::optional<Ints> fallback = {}) const;
  // These two are empty if the attribute is not set.
  std::span<const float> floats_attribute(std::string_view name) const;
  std::span<const std::string_view> strings_attribute(std::string_view name) const;
  // Dense or sparse.
  Tensor tensor_attribute(std::string_view name) const;
  const proto::Graph& graph_attribute(std::string_view name) const;

  // Lowers a subgraph into `region`, which is the node's own or lies inside it, and returns its outputs.
  Operands lower_subgraph(std::string_view name, Region& region, Operands arguments) const;

  // Outputs. One that is not set is unsupported. Setting one that the node lacks does nothing.
  std::size_t output_count() const { return outputs_.size(); }
  bool has_output(std::size_t index) const;
  // A float32 value takes the type of the first floating-point input, if that is a 16-bit float.
  void set_output(std::size_t index, graph::Value value);
  void set_output(std::size_t index, Operand operand);
  // Throws if the node has more outputs than these.
  void set_outputs(Operands operands);
  // Converts the value to `type` as Cast does.
  void set_output(std::size_t index, graph::Value value, DataType type);

  // Records that the model computes in `type`; 16-bit floats are recorded without it.
  void note_precision(DataType type) const;
  // For an operation that counts runs: `fresh`, unless another variant of the model has one for this node.
  // The seed tells apart nodes that have the same label in different branches.
  HostPointer shared_among_variants(HostPointer fresh, std::string_view seed) const;

 private:
  Importer& importer_;
  const Scope& scope_;
  const proto::Node& node_;
  graph::Origin origin_;
  std::string_view op_type_;
  int version_;
  Operands inputs_;
  Operands outputs_;
};

// In [0, rank); a negative axis counts from the end. Throws if it is out of range.
int to_axis(std::int64_t axis, int rank);
// The same for each, in the given order. Throws if one is repeated.
std::vector<int> to_axes(std::span<const std::int64_t> axes, int rank);

}  // namespace kaon::onnx
