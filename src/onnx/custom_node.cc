#include "onnx/custom_node.h"

#include <algorithm>

#include "graph/host_operation.h"
#include "onnx/lower/common.h"

namespace kaon {

void Attributes::reject(std::string_view name, std::string_view reason) {
  invalid_model("the attribute '", name, "' ", reason);
}

namespace onnx {
namespace {

class CustomCall final : public graph::HostOperation {
 public:
  CustomCall(std::shared_ptr<const CustomOperator> custom, Attributes attributes)
      : custom_(std::move(custom)), attributes_(std::move(attributes)) {}

  const Attributes& attributes() const { return attributes_; }
  std::string_view name() const override { return custom_->name(); }
  void run(std::span<const TensorView> inputs, OutputAllocator& results) const override {
    custom_->run(inputs, attributes_, results);
  }

 private:
  std::shared_ptr<const CustomOperator> custom_;
  Attributes attributes_;
};

Attributes::List list_of(const NodeContext& node, std::string_view name) {
  using Kind = proto::Attribute::Kind;
  const proto::Attribute& attribute = node.attribute(name);
  if (attribute.kind == Kind::Graph || attribute.kind == Kind::Type) {
    unsupported("the attribute '", name, "' is a graph or a type, which a custom operator cannot read");
  }
  if (!attribute.floats.empty()) return attribute.floats;
  if (!attribute.strings.empty())
    return std::vector<std::string>(attribute.strings.begin(), attribute.strings.end());
  if (attribute.tensors.empty() && attribute.sparse_tensors.empty())
    return Ints(attribute.ints.begin(), attribute.ints.end());
  std::vector<Tensor> tensors;
  tensors.push_back(node.tensor_attribute(name));
  return tensors;
}

Attributes attributes_of(const proto::Node& source, const NodeContext& node) {
  std::map<std::string, Attributes::List, std::less<>> lists;
  for (const proto::Attribute& attribute : source.attributes) {
    if (node.has_attribute(attribute.name)) lists.emplace(attribute.name, list_of(node, attribute.name));
  }
  return Attributes(std::move(lists));
}

// Sizes in the public spelling, where equal ones have one name.
class AxisNames {
 public:
  Axis axis_of(const Dim& size) {
    if (size.is_constant()) return {size.constant(), ""};
    const auto known = std::ranges::find(sizes_, size, [](const auto& entry) { return entry.second; });
    return {std::nullopt,
            (known != sizes_.end() ? known : sizes_.emplace(text("n", sizes_.size()), size).first)->first};
  }

  std::optional<Dim> size_of(const Axis& axis) const {
    if (axis.size) return *axis.size;
    const auto known = sizes_.find(axis.name);
    return known != sizes_.end() ? std::optional(known->second) : std::nullopt;
  }

 private:
  std::map<std::string, Dim> sizes_;
};

}  // namespace

Operands lower_custom(const std::shared_ptr<const CustomOperator>& custom, const proto::Node& source,
                      const NodeContext& node) {
  Builder& b = node.builder();
  AxisNames names;
  Values inputs;
  std::vector<TensorInfo> described;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    inputs.push_back(node.has_input(i) ? b.cast(node.input(i), node.input_type(i))
                                       : b.constant(Tensor(DataType::Float32, {0})));
    TensorInfo& info = described.emplace_back(TensorInfo{std::string(source.inputs[i]), inputs[i]->type, {}});
    for (const Dim& size : b.shape_of(inputs[i])) info.shape.push_back(names.axis_of(size));
  }
  const auto call = std::make_shared<const CustomCall>(custom, attributes_of(source, node));
  const std::vector<TensorInfo> outputs = custom->describe_outputs(described, call->attributes());
  if (outputs.size() < node.output_count()) {
    invalid_model("the node has ", node.output_count(), " outputs, but the operator gives ", outputs.size());
  }

  // The sizes are read from what the host allocates, so a wrong description is an error and no overrun.
  std::vector<Builder::HostResult> results;
  results.reserve(outputs.size());
  for (const TensorInfo& output : outputs) {
    results.push_back({output.type, std::vector<std::optional<Dim>>(output.shape.size())});
  }
  const Values values = b.host(call, std::move(inputs), results);
  Operands operands;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Dims shape = values[i]->shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = names.size_of(outputs[i].shape[axis]).value_or(shape[axis]);
    }
    require_shape(b, values[i], shape, text("output ", i));
    operands.emplace_back(hold(b, values[i]));
  }
  return operands;
}

}  // namespace onnx
}  // namespace kaon
