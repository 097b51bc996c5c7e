// The layers other than products that ONNX Runtime's quantiser writes. Mostly, each input is followed by its
// scale and its zero, and those of the result come last.
#include <algorithm>

#include "onnx/lower/quantization.h"
#include "onnx/lower/window.h"

namespace kaon::onnx {
namespace {

Value real_input(const NodeContext& node, std::size_t index) {
  return dequantize(node, node.input(index), per_tensor(node, index + 1, index + 2));
}

// By input `scale` and the one after it.
Value as_codes(const NodeContext& node, Value x, std::size_t scale) {
  return quantize(node, x, per_tensor(node, scale, scale + 1), node.input(0)->type);
}

// The float operator's name follows the prefix.
std::string_view float_operator(const NodeContext& node) {
  return node.op_type().substr(std::string_view("QLinear").size());
}

Value unary(NodeContext& node, Builder&) {
  return as_codes(node, lower_as(node, float_operator(node), {real_input(node, 0)}), 3);
}

Value multiply(NodeContext& node, Builder& b) {
  return as_codes(node, b.mul(real_input(node, 0), real_input(node, 3)), 6);
}

// Two multiply-adds in the result's steps. They round as ONNX Runtime's do, which matters: through a deep
// residual network, one code that differs comes to change most of them.
Value add(NodeContext& node, Builder& b) {
  const auto real = [&](Value x) {
    return Formula(b, x == nullptr ? b.scalar(0, DataType::Float32) : b.cast(x, DataType::Float32));
  };
  const auto codes = [&](std::size_t index) {
    return centered(node, node.input(index), nullptr, DataType::Float32);
  };
  const Quantization first = per_tensor(node, 1, 2), second = per_tensor(node, 4, 5),
                     sum = per_tensor(node, 6, 7);
  const Formula first_ratio = real(first.scale) / real(sum.scale),
                second_ratio = real(second.scale) / real(sum.scale);
  const Formula offset = real(sum.zero) - first_ratio.apply(ScalarOp::MulAdd, real(first.zero),
                                                            second_ratio * real(second.zero));
  const Formula steps =
      codes(0).apply(ScalarOp::MulAdd, first_ratio, codes(3).apply(ScalarOp::MulAdd, second_ratio, offset));
  return steps.apply(ScalarOp::Round).cast(node.input(0)->type);
}

Value pool(NodeContext& node, Builder& b) {
  if (!node.flag("channels_last")) return unary(node, b);
  return as_codes(
      node, channels_last(b, lower_as(node, float_operator(node), {channels_first(b, real_input(node, 0))})),
      3);
}

Value softmax(NodeContext& node, Builder&) {
  const auto version =
      static_cast<int>(std::clamp<std::int64_t>(node.int_attribute("opset"), 1, kLatestOpset));
  return as_codes(node, lower_as(node, "Softmax", {real_input(node, 0)}, version), 3);
}

Value select(NodeContext& node, Builder& b) {
  return quantize(node, b.select(node.input(0), real_input(node, 1), real_input(node, 4)),
                  per_tensor(node, 7, 8), node.input(1)->type);
}

Value concat(NodeContext& node, Builder&) {
  Values parts;
  for (std::size_t index = 2; index < node.input_count(); index += 3) {
    parts.push_back(quantize(node, real_input(node, index), per_tensor(node, 0, 1), node.input(index)->type));
  }
  return lower_as(node, "Concat", parts);
}

// Inputs 2 to 6 are codes; their scales are from 8 on, and their zeros from 13 on.
Value embedding(NodeContext& node, Builder&) {
  Values inputs{node.input(0), node.optional_input(1)};
  for (std::size_t index = 2; index < 7; ++index) {
    inputs.push_back(node.has_input(index)
                         ? Value(dequantize(node, node.input(index), per_tensor(node, index + 6, index + 11)))
                         : nullptr);
  }
  inputs.push_back(node.optional_input(7));
  return lower_as(node, "EmbedLayerNormalization", inputs, 1);
}

}  // namespace

Family quantized_layers_family() {
  return {"Other quantised layers",
          {
              {kMicrosoft, "QEmbedLayerNormalization", 1, embedding},
              {kMicrosoft, "QLinearAdd", 1, add},
              {kMicrosoft, "QLinearAveragePool", 1, pool},
              {kMicrosoft, "QLinearConcat", 1, concat},
              {kMicrosoft, "QLinearGlobalAveragePool", 1, pool},
              {kMicrosoft, "QLinearLeakyRelu", 1, unary},
              {kMicrosoft, "QLinearMul", 1, multiply},
              {kMicrosoft, "QLinearSigmoid", 1, unary},
              {kMicrosoft, "QLinearSoftmax", 1, softmax},
              {kMicrosoft, "QLinearWhere", 1, select},
          }};
}

}  // namespace kaon::onnx
