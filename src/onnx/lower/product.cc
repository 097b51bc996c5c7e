// Matrix products.
#include "onnx/lower/activation.h"
#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

Value matmul(NodeContext& node, Builder& b) { return b.matmul(node.input(0), node.input(1)); }

Value gemm(NodeContext& node, Builder& b) {
  const Value left = transposed_if(node, "transA", node.version() < 29 ? node.input(0, 2) : node.input(0));
  const Formula product(b, b.matmul(left, transposed_if(node, "transB", node.input(1, 2))));
  const float alpha = node.float_attribute("alpha", 1);
  const float beta = node.float_attribute("beta", 1);
  // The factors are floats even where the matrices are not.
  const DataType type =
      is_integer(product->type) && (alpha != 1 || beta != 1) ? DataType::Float64 : product->type;
  Formula result = product.cast(type).scaled(alpha);
  if (node.has_input(2) && beta != 0) {
    result = result + Formula(b, node.input(2)).cast(type).scaled(beta);
    require_shape(b, result, product->shape, "the sum with input 2");
  }
  return result.cast(product->type);
}

Value fused_gemm(NodeContext& node, Builder& b) {
  ActivationParameters parameters;
  if (node.has_attribute("activation_alpha")) parameters.alpha = node.float_attribute("activation_alpha");
  if (node.has_attribute("activation_beta")) parameters.beta = node.float_attribute("activation_beta");
  return activate(node.string_attribute("activation"), {b, gemm(node, b)}, parameters);
}

Value fused_matmul(NodeContext& node, Builder& b) {
  const auto operand = [&](std::size_t index, std::string_view batch_flag, std::string_view flag) {
    Value x = node.input(index);
    if (node.flag(batch_flag) && x->rank() > 2) x = b.move_axis(x, 0, x->rank() - 2);
    return transposed_if(node, flag, x);
  };
  const Value left = operand(0, "transBatchA", "transA");
  return Formula(b, b.matmul(left, operand(1, "transBatchB", "transB")))
      .scaled(node.float_attribute("alpha", 1));
}

Value product_gelu(NodeContext& node, Builder& b) {
  return approximate_gelu(Formula(b, matmul(node, b)).plus_optional(node.optional_input(2)));
}

Value grouped_matmul(NodeContext& node, Builder& b) {
  const Value groups = node.input(2, 2);
  const Value rows = b.unsqueeze(b.unsqueeze(node.input(0, 2), 1), 1);
  const Value weights = b.gather(transposed_if(node, "transB", node.input(1, 3)), groups, 0);
  const Value product = b.squeeze(b.matmul(rows, weights), 2);
  return node.has_input(3) ? b.add(product, b.gather(node.input(3, 2), groups, 0)) : product;
}

}  // namespace

Family product_family() {
  return {"Matrix products",
          {
              {kOnnx, "Gemm", 1, gemm},
              {kOnnx, "GroupedMatMul", 29, grouped_matmul, "Copies a group's weights for each row."},
              {kOnnx, "MatMul", 1, matmul},
              {kMicrosoft, "FusedGemm", 1, fused_gemm},
              {kMicrosoft, "FusedMatMul", 1, fused_matmul},
              {kMicrosoft, "GemmFastGelu", 1, product_gelu},
              {kMicrosoft, "TransposeMatMul", 1, fused_matmul},
          }};
}

}  // namespace kaon::onnx
