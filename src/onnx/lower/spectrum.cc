// Fourier transforms. A signal's last axis holds a real part, and perhaps an imaginary one.
#include "onnx/lower/common.h"
#include "onnx/lower/host_results.h"

namespace kaon::onnx {
namespace {

// As float64, with both parts.
Value as_complex(Builder& b, Value x) {
  b.require_at_most(x->shape.back(), 2, "the last axis of a signal");
  return with_length(b, b.cast(x, DataType::Float64), x->rank() - 1, 2);
}

// Along the last axis but one.
Value transform(Builder& b, Value x) {
  const int axis = x->rank() - 2;
  const Dims shape = {graph::product(subshape(x->shape, 0, axis)), x->shape[axis], 2};
  const Values results = b.host(host::built_in(host::Fourier{}), {b.reshape(x, shape)},
                                {result_of_shape(DataType::Float64, shape), scratch_result()});
  return b.reshape(results[0], x->shape);
}

Value forward(Builder& b, Value x, bool is_one_sided) {
  const int axis = x->rank() - 2;
  const Dim length = size_of_axis(b, x, axis);
  const Value spectrum = transform(b, x);
  return is_one_sided ? b.slice(spectrum, axis, 0, min(floor_div(length, 2) + 1, length)) : spectrum;
}

// With the parts swapped before and after, the transform runs backwards.
Value backward(Builder& b, Value x, bool is_one_sided) {
  const int axis = x->rank() - 2, parts = axis + 1;
  const Dim length = size_of_axis(b, x, axis);
  if (is_one_sided) {
    // A frequency stands for its mirror image too, unless it is its own.
    const Formula twice = 2 * positions(b, length, axis, x->rank());
    const Formula spectrum(b, x);
    x = where(twice <= length, where((twice > 0) & (twice < length), 2 * spectrum, spectrum), 0);
  }
  const Value signal = reversed(b, transform(b, reversed(b, x, parts)), parts);
  return Formula(b, is_one_sided ? b.slice(signal, parts, 0, 1) : signal) / length;
}

int signal_axis(NodeContext& node, int rank) {
  const Ints given = node.version() < 20 ? Ints{node.int_attribute("axis", 1)}
                                         : node.structural_ints("axis", 2).value_or(Ints{-2});
  if (given.size() != 1) invalid_model("the axis must be one number");
  const int axis = to_axis(given[0], rank);
  if (axis == rank - 1) invalid_model("the last axis holds the parts of a number, and cannot be transformed");
  return axis;
}

Value dft(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  require_min_rank(x, 2, "the input");
  const int axis = signal_axis(node, x->rank()), inner = x->rank() - 2;
  const bool is_inverse = node.flag("inverse"), is_one_sided = node.flag("onesided");
  Dim length = size_of_axis(b, x, axis);
  if (is_inverse && is_one_sided) length = max(2 * length - 2, 0);
  if (node.has_input(1)) length = only_size(node.sizes_input(1, kAnySize), "the length");
  const Value signal = with_length(b, as_complex(b, b.move_axis(x, axis, inner)), inner, length);
  return b.cast(b.move_axis((is_inverse ? backward : forward)(b, signal, is_one_sided), inner, axis),
                x->type);
}

Value stft(NodeContext& node, Builder& b) {
  // PyTorch leaves out the last axis of a real signal.
  const Value x = node.input(0)->rank() == 2 ? b.unsqueeze(node.input(0), 2) : node.input(0, 3);
  const Dim step = only_size(node.sizes_input(1, {1, graph::kMaxAxisSize}), "the step");
  b.require_at_most(1, step, "the least step");
  Dim length = node.has_input(2) ? node.input(2, 1)->shape[0] : x->shape[1];
  if (node.has_input(3)) length = only_size(node.sizes_input(3, kAnySize), "the frame length");
  b.require_at_most(length, x->shape[1], "the frame length");
  const Dim count = floor_div(x->shape[1] - length, step) + 1;
  const Value samples = positions(b, count, 0, 2) * step + positions(b, length, 1, 2);
  Value frames = as_complex(b, b.gather(x, samples, 1));
  if (node.has_input(2)) {
    require_shape(b, node.input(2), {length}, "the window");
    frames = b.mul(frames, b.unsqueeze(b.cast(node.input(2), DataType::Float64), 1));
  }
  return b.cast(forward(b, frames, node.flag("onesided", true)), x->type);
}

}  // namespace

Family spectrum_family() {
  constexpr std::string_view kPrecision = "Computed in float64.";
  return {"Fourier transforms", {{kOnnx, "DFT", 17, dft, kPrecision}, {kOnnx, "STFT", 17, stft, kPrecision}}};
}

}  // namespace kaon::onnx
