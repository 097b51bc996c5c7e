#include "onnx/lower/activation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

struct Activation {
  std::string_view name;
  Formula (*formula)(const Formula& x, float alpha, float beta);
  float alpha = 0;
  float beta = 0;
};

Formula elu(const Formula& x, float alpha, float) {
  const Formula plain = x.apply(ScalarOp::Elu);
  return alpha == 1 ? plain : where(x < 0, alpha * plain, x);
}

Formula hard_sigmoid(const Formula& x, float alpha, float beta) {
  return (alpha * x + beta).at_least(0).at_most(1);
}

Formula celu(const Formula& x, float alpha, float) {
  return where(x < 0, alpha * (x / alpha).apply(ScalarOp::Expm1), x);
}

constexpr auto kActivations = std::to_array<Activation>({
    {"Affine", [](const Formula& x, float alpha, float beta) { return alpha * x + beta; }, 1, 0},
    {"Celu", celu, 1},
    {"Elu", elu, 1},
    {"HardSigmoid", hard_sigmoid, 0.2F, 0.5F},
    {"HardSwish", [](const Formula& x, float, float) { return x * hard_sigmoid(x, 1.0F / 6, 0.5F); }},
    {"LeakyRelu", [](const Formula& x, float alpha, float) { return where(x < 0, alpha * x, x); }, 0.01F},
    {"Mish", [](const Formula& x, float, float) { return x * tanh(x.apply(ScalarOp::Softplus)); }},
    {"ParametricSoftplus",
     [](const Formula& x, float alpha, float beta) { return alpha * (beta * x).apply(ScalarOp::Softplus); },
     1, 1},
    {"Relu", [](const Formula& x, float, float) { return x.at_least(0); }},
    {"ScaledTanh", [](const Formula& x, float alpha, float beta) { return alpha * tanh(beta * x); }, 1, 1},
    {"Sigmoid", [](const Formula& x, float, float) { return sigmoid(x); }},
    {"Softplus", [](const Formula& x, float, float) { return x.apply(ScalarOp::Softplus); }},
    {"Softsign", [](const Formula& x, float, float) { return x / (1 + abs(x)); }},
    {"Swish", [](const Formula& x, float alpha, float) { return x * sigmoid(x.scaled(alpha)); }, 1},
    {"Tanh", [](const Formula& x, float, float) { return tanh(x); }},
    {"ThresholdedRelu", [](const Formula& x, float alpha, float) { return where(x > alpha, x, 0); }, 1},
});

// The activation that has the node's own name.
Value named(NodeContext& node, Builder& b) {
  ActivationParameters parameters;
  if (node.has_attribute("alpha")) parameters.alpha = node.float_attribute("alpha");
  if (node.has_attribute("beta")) parameters.beta = node.float_attribute("beta");
  return activate(node.op_type(), {b, node.input(0)}, parameters);
}

Value selu(NodeContext& node, Builder& b) {
  const bool is_rounded = node.version() < 6;
  const float alpha = node.float_attribute("alpha", is_rounded ? 1.6732F : 1.6732632F);
  return elu({b, node.input(0)}, alpha, 0) * node.float_attribute("gamma", is_rounded ? 1.0507F : 1.050701F);
}

Value parametric_relu(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  Value slope = node.input(1);
  const bool is_per_channel = node.version() < 7 && slope->rank() == 1 && x->rank() > 1;
  if (is_per_channel) slope = along_axis(b, slope, 1, x->rank());
  return where(x < 0, x * slope, x);
}

Value shrink(NodeContext& node, Builder& b) {
  const DataType type = node.input(0)->type;
  const Formula x = Formula(b, node.input(0)).cast(is_floating(type) ? type : DataType::Float64);
  const float bias = node.float_attribute("bias", 0);
  const float limit = node.float_attribute("lambd", 0.5F);
  return where(x < -limit, x + bias, where(x > limit, x - bias, 0)).cast(type);
}

Value gelu(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  return node.choice("approximate", {"none", "tanh"}) == 0 ? x.apply(ScalarOp::Gelu) : approximate_gelu(x);
}

Value gated(NodeContext& node, Builder& b, Value gate) {
  require_shape(b, node.input(1), gate->shape, "input 1");
  return b.mul(gate, node.input(1));
}

Value gated_gelu(NodeContext& node, Builder& b) { return gated(node, b, gelu(node, b)); }

Value gated_swish(NodeContext& node, Builder& b) {
  return gated(node, b, activate("Swish", {b, node.input(0)}, {node.float_attribute("alpha", 1), {}}));
}

Value bias_gelu(NodeContext& node, Builder& b) {
  return (Formula(b, node.input(0)) + node.input(1)).apply(ScalarOp::Gelu);
}

Value fast_gelu(NodeContext& node, Builder& b) {
  return approximate_gelu(Formula(b, node.input(0)).plus_optional(node.optional_input(1)));
}

Value quick_gelu(NodeContext& node, Builder& b) {
  return activate("Swish", {b, node.input(0)}, {node.float_attribute("alpha", 1.702F), {}});
}

}  // namespace

Formula activate(std::string_view name, const Formula& x, const ActivationParameters& parameters) {
  const auto* found = std::ranges::find(kActivations, name, &Activation::name);
  if (found == kActivations.end()) unsupported("the activation '", name, "' is not supported");
  return found->formula(x, parameters.alpha.value_or(found->alpha), parameters.beta.value_or(found->beta));
}

// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u.
Formula approximate_gelu(const Formula& x) {
  constexpr double kFactor = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * sigmoid(x * (kFactor + kFactor * 0.044715 * (x * x)));
}

Family activation_family() {
  return {"Activations",
          {
              {kOnnx, "Affine", 1, named, kExperimental},
              {kOnnx, "Celu", 12, named},
              {kOnnx, "Elu", 1, named},
              {kOnnx, "GeGLU", 29, gated_gelu},
              {kOnnx, "Gelu", 20, gelu},
              {kOnnx, "HardSigmoid", 1, named},
              {kOnnx, "HardSwish", 14, named},
              {kOnnx, "LeakyRelu", 1, named},
              {kOnnx, "Mish", 18, named},
              {kOnnx, "ParametricSoftplus", 1, named, kExperimental},
              {kOnnx, "PRelu", 1, parametric_relu},
              {kOnnx, "Relu", 1, named},
              {kOnnx, "ScaledTanh", 1, named, kExperimental},
              {kOnnx, "Selu", 1, selu},
              {kOnnx, "Shrink", 9, shrink},
              {kOnnx, "Sigmoid", 1, named},
              {kOnnx, "Softplus", 1, named},
              {kOnnx, "Softsign", 1, named},
              {kOnnx, "SwiGLU", 28, gated_swish},
              {kOnnx, "Swish", 24, named},
              {kOnnx, "ThresholdedRelu", 1, named},
              {kMicrosoft, "BiasGelu", 1, bias_gelu},
              {kMicrosoft, "FastGelu", 1, fast_gelu},
              {kMicrosoft, "Gelu", 1, gelu},
              {kMicrosoft, "QuickGelu", 1, quick_gelu},
          }};
}

}  // namespace kaon::onnx
