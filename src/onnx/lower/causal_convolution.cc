// The short depthwise convolution of state-space models, which carries its history from call to call.
#include "onnx/lower/activation.h"
#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

constexpr std::int64_t kMaxTaps = 1024;

Value causal_convolution(NodeContext& node, Builder& b) {
  const Value x = node.input(0, 3);
  const Value weights = node.input(1, 3);
  const Dims shape = b.shape_of(x);
  const std::int64_t taps = node.structural_size(weights->shape[2], "the kernel size");
  if (taps > kMaxTaps) unsupported("the kernel size is ", taps, ", and the limit is ", kMaxTaps);
  const std::int64_t dilation = node.int_attribute("dilation", 1);
  if (taps < 1 || dilation < 1) invalid_model("the kernel size is ", taps, " and the dilation ", dilation);
  require_shape(b, weights, {shape[1], 1, taps}, "the weights");

  const Dims state = {shape[0], shape[1], Dim(taps - 1) * dilation};
  const Value past = node.has_input(3) ? node.input(3) : filled(b, 0, x->type, state);
  require_shape(b, past, state, "the past state");
  const Value samples = b.concat({past, x}, 2);
  node.set_output(1, b.slice(samples, 2, shape[2], state[2]));

  const auto term = [&](std::int64_t tap) {
    return Formula(b, b.slice(samples, 2, tap * dilation, shape[2])) * pick(b, weights, 2, tap);
  };
  Formula sum = term(0);
  for (std::int64_t tap = 1; tap < taps; ++tap) sum = sum + term(tap);
  if (node.has_input(2)) sum = sum + b.unsqueeze(node.input(2, 1), 1);
  return node.choice("activation", {"none", "silu", "swish"}) == 0 ? sum : activate("Swish", sum);
}

}  // namespace

Family causal_convolution_family() {
  return {"Causal convolution",
          {{kOnnx, "CausalConvWithState", 27, causal_convolution, "The kernel size is at most 1024."}}};
}

}  // namespace kaon::onnx
