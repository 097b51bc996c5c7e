// Products and convolutions of codes.
#include "onnx/lower/quantization.h"
#include "onnx/lower/window.h"

namespace kaon::onnx {
namespace {

// The positions of an operand's inputs.
struct Inputs {
  std::size_t codes, scale, zero;
};

// A vector of parameters lies along `axis`, which counts from the end if it is negative.
Value parameter_of(const NodeContext& node, Value x, std::size_t index, int axis) {
  return parameter_along(node, index, axis < 0 ? axis + x->rank() : axis, x->rank());
}

Formula real_input(const NodeContext& node, const Inputs& inputs, int axis) {
  const Value codes = node.input(inputs.codes);
  return dequantize(
      node, codes,
      {parameter_of(node, codes, inputs.scale, axis), parameter_of(node, codes, inputs.zero, axis)});
}

Formula whole_input(const NodeContext& node, std::size_t codes, std::size_t zero, int axis) {
  return centered(node, node.input(codes), parameter_of(node, node.input(codes), zero, axis),
                  DataType::Int32);
}

// An int32 bias counts in steps of the product's scale. Input `column_scale` is that of the weights.
Value real_bias(const NodeContext& node, std::size_t index, std::size_t column_scale) {
  if (!node.has_input(index)) return nullptr;
  Builder& b = node.builder();
  return dequantize(node, node.input(index),
                    {b.mul(as_scalar(b, node.input(1)), flattened(b, node.input(column_scale))), nullptr});
}

constexpr int kRows = -2, kColumns = -1;

Value matmul_integer(NodeContext& node, Builder& b) {
  return b.matmul(whole_input(node, 0, 2, kRows), whole_input(node, 1, 3, kColumns));
}

Value conv_integer(NodeContext& node, Builder&) {
  return lower_as(node, "Conv", {whole_input(node, 0, 2, 1), whole_input(node, 1, 3, 0)});
}

Value linear_matmul(NodeContext& node, Builder& b) {
  const Value product = b.matmul(real_input(node, {0, 1, 2}, kRows), real_input(node, {3, 4, 5}, kColumns));
  return quantize(node, product,
                  {parameter_of(node, product, 6, kRows), parameter_of(node, product, 7, kRows)},
                  node.input(0)->type);
}

Value linear_conv(NodeContext& node, Builder& b) {
  const bool is_last = node.flag("channels_last");
  const Value x = dequantize(node, node.input(0), per_tensor(node, 1, 2));
  const Value y =
      lower_as(node, "Conv",
               {is_last ? channels_first(b, x) : x, real_input(node, {3, 4, 5}, 0), real_bias(node, 8, 4)});
  return quantize(node, is_last ? channels_last(b, y) : y, per_tensor(node, 6, 7), node.input(0)->type);
}

Value gemm(NodeContext& node, Builder& b) {
  const Value left =
      transposed_if(node, "transA", dequantize(node, node.input(0, 2), per_tensor(node, 1, 2)));
  const Value right =
      transposed_if(node, "transB", real_input(node, {3, 4, 5}, node.flag("transB") ? kRows : kColumns));
  const Formula y = Formula(b, b.matmul(left, right))
                        .plus_optional(real_bias(node, 6, 4))
                        .scaled(node.float_attribute("alpha", 1));
  return node.has_input(7) ? quantize(node, y, per_tensor(node, 7, 8), node.input(0)->type) : y;
}

Value matmul_to_float(NodeContext& node, Builder& b) {
  return Formula(b, b.matmul(real_input(node, {0, 2, 4}, kRows), real_input(node, {1, 3, 5}, kColumns)))
      .plus_optional(node.optional_input(6));
}

Value dynamic_matmul(NodeContext& node, Builder& b) {
  const Quantization how = fit_quantization(b, node.input(0));
  const Value x = dequantize(node, quantize(node, node.input(0), how, DataType::UInt8), how);
  return Formula(b, b.matmul(x, real_input(node, {1, 2, 3}, kColumns))).plus_optional(node.optional_input(4));
}

Value attention(NodeContext& node, Builder&) {
  return lower_as(
      node, "Attention",
      {dequantize(node, node.input(0), per_tensor(node, 3, 6)), real_input(node, {1, 4, 7}, kColumns),
       node.input(2), node.optional_input(5), node.optional_input(8)},
      1);
}

// The weights are [direction, input, gate], with parameters for each direction, or for each gate of it.
Value dynamic_lstm(NodeContext& node, Builder& b) {
  const auto weights = [&](const Inputs& inputs) {
    const auto parameter = [&](std::size_t index) {
      require_min_rank(node.input(index), 1, text("input ", index));
      return b.unsqueeze(as_matrix(b, node.input(index), 1), 1);
    };
    return swap_last_axes(
        b, dequantize(node, node.input(inputs.codes, 3), {parameter(inputs.scale), parameter(inputs.zero)}));
  };
  Values inputs{node.input(0), weights({1, 8, 9}), weights({2, 10, 11})};
  for (std::size_t index = 3; index < 8; ++index) inputs.push_back(node.optional_input(index));
  return lower_as(node, "LSTM", inputs);
}

}  // namespace

Family quantized_products_family() {
  return {"Quantised products",
          {
              {kOnnx, "ConvInteger", 10, conv_integer},
              {kOnnx, "MatMulInteger", 10, matmul_integer},
              {kOnnx, "QLinearConv", 10, linear_conv},
              {kOnnx, "QLinearMatMul", 10, linear_matmul},
              {kMicrosoft, "DynamicQuantizeLSTM", 1, dynamic_lstm,
               "Runs in float32, on weights that are dequantised at load."},
              {kMicrosoft, "DynamicQuantizeMatMul", 1, dynamic_matmul},
              {kMicrosoft, "MatMulInteger16", 1, matmul_integer},
              {kMicrosoft, "MatMulIntegerToFloat", 1, matmul_to_float},
              {kMicrosoft, "QAttention", 1, attention, "No rotary embedding, and no shared cache buffer."},
              {kMicrosoft, "QGemm", 1, gemm},
              {kMicrosoft, "QLinearConv", 1, linear_conv},
          }};
}

}  // namespace kaon::onnx
