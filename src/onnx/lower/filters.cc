// The windows and the filter banks that go with a Fourier transform.
#include <numbers>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

// a0 - a1 cos(t) + a2 cos(2t), with t going once round over the window.
Value cosine_window(NodeContext& node, Builder& b, double a0, double a1, double a2 = 0) {
  const Dim size = only_size(node.sizes_input(0, kAnySize), "the size");
  const Dim period = node.flag("periodic", true) ? size : size - 1;
  const Formula angle = positions(b, size, 0, 1).cast(DataType::Float64) * (2 * std::numbers::pi) / period;
  Formula window = a0 - a1 * angle.apply(ScalarOp::Cos);
  if (a2 != 0) window = window + a2 * (2 * angle).apply(ScalarOp::Cos);
  node.set_output(0, window, node.type_attribute("output_datatype", DataType::Float32));
  return nullptr;
}

Value blackman_window(NodeContext& node, Builder& b) { return cosine_window(node, b, 0.42, 0.5, 0.08); }

Value hann_window(NodeContext& node, Builder& b) { return cosine_window(node, b, 0.5, 0.5); }

Value hamming_window(NodeContext& node, Builder& b) {
  if (node.version() < 29) return cosine_window(node, b, 25.0 / 46, 21.0 / 46);
  return cosine_window(node, b, node.float_attribute("alpha", 0.54F), node.float_attribute("beta", 0.46F));
}

// Triangular filters, whose corners are evenly spaced in log(1 + hertz / 700) and then rounded down to bins.
Value mel_weight_matrix(NodeContext& node, Builder& b) {
  const auto number = [&](std::size_t index) {
    return Formula(b, as_scalar(b, node.input(index))).cast(DataType::Float64);
  };
  const Dim filters = only_size(node.sizes_input(0, kAnySize), "the number of mel bins");
  const Dim length = only_size(node.sizes_input(1, kAnySize), "the DFT length");
  const Formula low = (number(3) / 700).apply(ScalarOp::Log1p);
  const Formula step = ((number(4) / 700).apply(ScalarOp::Log1p) - low) / (filters + 2);
  const auto corner = [&](int offset) {
    const Formula index = positions(b, filters, 1, 2).cast(DataType::Float64) + offset;
    const Formula hertz = 700 * (index * step + low).apply(ScalarOp::Expm1);
    return (hertz * (length + 1) / number(2)).apply(ScalarOp::Floor);
  };
  const Formula left = corner(0);
  const Formula peak = corner(1);
  const Formula right = corner(2);
  const Formula bin = positions(b, floor_div(length, 2) + 1, 0, 2).cast(DataType::Float64);
  const Formula slope = where(bin < peak, (bin - left) / (peak - left), (right - bin) / (right - peak));
  node.set_output(0, where(!bin.equals(peak), slope.at_least(0), 1),
                  node.type_attribute("output_datatype", DataType::Float32));
  return nullptr;
}

}  // namespace

Family filters_family() {
  return {"Windows and filter banks",
          {
              {kOnnx, "BlackmanWindow", 17, blackman_window},
              {kOnnx, "HammingWindow", 17, hamming_window},
              {kOnnx, "HannWindow", 17, hann_window},
              {kOnnx, "MelWeightMatrix", 17, mel_weight_matrix},
          }};
}

}  // namespace kaon::onnx
