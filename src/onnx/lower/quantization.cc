// To and from codes.
#include "onnx/lower/quantization.h"

namespace kaon::onnx {
namespace {

// Per tensor, per axis or per block.
Value linear_parameter(const NodeContext& node, Value x, Value given) {
  if (given == nullptr) return nullptr;
  Builder& b = node.builder();
  if (x->rank() == 0 || b.same(given->element_count(), 1)) return as_scalar(b, given);
  const int axis = node.axis_attribute("axis", x->rank() == 1 ? 0 : 1, x->rank());
  if (const std::int64_t block = node.int_attribute("block_size", 0))
    return spread_blocks(b, given, x, axis, block);
  if (given->rank() != 1) invalid_model("the scale or the zero has ", given->rank(), " axes, expected 1");
  return along_axis(b, given, axis, x->rank());
}

Quantization linear_parameters(const NodeContext& node, Value x, Value zero) {
  return {linear_parameter(node, x, node.input(1)), linear_parameter(node, x, zero)};
}

// An output type of 0 stands for the default.
DataType output_type(const NodeContext& node, DataType fallback) {
  return node.int_attribute("output_dtype", 0) == 0 ? fallback : node.type_attribute("output_dtype");
}

Value quantize_linear(NodeContext& node, Builder& b) {
  const Value codes =
      quantize(node, node.input(0), linear_parameters(node, node.input(0), node.optional_input(2)),
               output_type(node, DataType::UInt8));
  require_shape(b, codes, node.input(0)->shape, "the result");
  return codes;
}

Value dequantize_linear(NodeContext& node, Builder& b) {
  const Value codes = codes_input(node, 0);
  if (codes == nullptr) invalid_model("input 0 is missing");
  const Value x = dequantize(node, codes, linear_parameters(node, codes, codes_input(node, 2)));
  require_shape(b, x, codes->shape, "the result");
  const DataType type = output_type(node, node.input_type(1));
  node.set_output(0, TypedValue{b.cast(x, held_as(type)), type});
  return nullptr;
}

Value dynamic_quantize_linear(NodeContext& node, Builder& b) {
  const Quantization how = fit_quantization(b, node.input(0));
  node.set_output(1, how.scale);
  node.set_output(2, how.zero);
  return quantize(node, node.input(0), how, DataType::UInt8);
}

void note_codes(const NodeContext& node, DataType type) {
  if (!is_integer(type)) invalid_model("quantised values are ", type, ", expected integers");
  if (size_of(type) <= 2) node.note_precision(size_of(type) == 1 ? DataType::Int8 : DataType::Float16);
}

}  // namespace

Value codes_input(const NodeContext& node, std::size_t index) {
  const auto* narrow = node.has_input(index) ? std::get_if<Unavailable>(&node.operand(index)) : nullptr;
  return narrow != nullptr && narrow->widened ? node.builder().constant(narrow->widened)
                                              : node.optional_input(index);
}

Value spread_blocks(Builder& b, Value parameters, Value x, int axis, std::int64_t block) {
  if (block < 1 || block > graph::kMaxAxisSize) invalid_model("'block_size' is ", block);
  Dims blocks = b.shape_of(x);
  blocks[axis] = ceil_div(blocks[axis], block);
  require_shape(b, parameters, blocks, "the scale or the zero");
  return b.gather(parameters, Formula(b, b.iota(x->shape[axis])) / Dim(block), axis);
}

Value parameter_along(const NodeContext& node, std::size_t index, int axis, int rank) {
  if (!node.has_input(index)) return nullptr;
  Builder& b = node.builder();
  const Value given = node.input(index);
  if (b.same(given->element_count(), 1) || axis < 0 || axis >= rank) return as_scalar(b, given);
  return given->rank() == 1 ? along_axis(b, given, axis, rank) : given;
}

Quantization per_tensor(const NodeContext& node, std::size_t scale, std::size_t zero) {
  return {as_scalar(node.builder(), node.input(scale)), parameter_along(node, zero, 0, 0)};
}

Formula centered(const NodeContext& node, Value codes, Value zero, DataType type) {
  Builder& b = node.builder();
  note_codes(node, codes->type);
  const Formula x(b, b.cast(codes, type));
  return zero == nullptr ? x : x - b.cast(zero, type);
}

Formula dequantize(const NodeContext& node, Value codes, const Quantization& how) {
  if (how.scale == nullptr) invalid_model("a scale is missing");
  return centered(node, codes, how.zero, DataType::Float32) *
         node.builder().cast(how.scale, DataType::Float32);
}

Value quantize(const NodeContext& node, Value x, const Quantization& how, DataType type) {
  Builder& b = node.builder();
  if (how.scale == nullptr) invalid_model("a scale is missing");
  if (how.zero != nullptr) type = how.zero->type;
  note_codes(node, type);
  const auto real = [&](Value value) { return Formula(b, b.cast(value, DataType::Float32)); };
  const Formula steps = (real(x) / real(how.scale)).apply(ScalarOp::Round);
  return (how.zero == nullptr ? steps : steps + real(how.zero)).cast(type);
}

Quantization fit_quantization(Builder& b, Value x) {
  // Axis by axis, from the last but one: that is quick whether or not the channels end up last.
  const auto extreme = [&](Combine combine) {
    Value value = x;
    for (int i = 0; i < x->rank(); ++i)
      value = b.reduce(combine, value, {(2 * x->rank() - 2 - i) % x->rank()});
    return Formula(b, as_scalar(b, value));
  };
  const Formula low = extreme(Combine::Min).at_most(0), high = extreme(Combine::Max).at_least(0);
  const Formula scale = where(high.equals(low), high.like(1), (high - low) / 255);
  return {scale, (-low / scale).apply(ScalarOp::Round).cast(DataType::UInt8)};
}

Value lower_as(NodeContext& node, std::string_view name, const Values& inputs, int version) {
  Operands operands(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr) operands[i] = TypedValue{inputs[i], inputs[i]->type};
  }
  const Operator* entry = find_operator(kOnnx, name, version);
  if (entry == nullptr) entry = find_operator(kMicrosoft, name, 1);
  if (entry == nullptr) unsupported(name, " is not supported in opset ", version);
  Operands outputs = node.lower_instead(*entry, version, std::move(operands));
  if (outputs.empty()) invalid_model("the node has no outputs");
  for (std::size_t i = 1; i < outputs.size(); ++i) node.set_output(i, std::move(outputs[i]));
  return as_tensor(outputs[0]).value;
}

Family quantization_family() {
  constexpr std::string_view kTypes = "Integers of 8 bits or more.";
  constexpr std::string_view kNarrow = "Integers of 8 bits or more, and initializers of 2 or 4.";
  return {"Quantisation",
          {
              {kOnnx, "DequantizeLinear", 10, dequantize_linear, kNarrow},
              {kOnnx, "DynamicQuantizeLinear", 11, dynamic_quantize_linear},
              {kOnnx, "QuantizeLinear", 10, quantize_linear, kTypes},
              {kMicrosoft, "DequantizeLinear", 1, dequantize_linear, kNarrow},
              {kMicrosoft, "QuantizeLinear", 1, quantize_linear, kTypes},
          }};
}

}  // namespace kaon::onnx
