// With stride s, the outputs s * q + phase of one phase are an ordinary convolution over q, by every s-th
// tap. So one convolution computes all phases as channels, which are then spread over the positions.
#include "graph/shapes.h"
#include "onnx/lower/convolution.h"

namespace kaon::onnx {
namespace {

// The outputs and the padding that is cut off before them.
Sliding read_transposed(NodeContext& node, Builder& b, Dims inputs, Dims taps) {
  Sliding spread = read_window_attributes(node, b, std::move(inputs), std::move(taps));
  const int rank = spread.rank();
  const std::string_view mode = node.string_attribute("auto_pad", "");
  if (!mode.empty()) node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  const Ints extra = read_window_list(node, "output_padding", rank, 0);
  const Ints wanted = node.ints_attribute("output_shape", Ints());
  if (!wanted.empty() && std::ssize(wanted) != rank && std::ssize(wanted) != rank + 2) {
    invalid_model("'output_shape' has ", wanted.size(), " values, expected ", rank);
  }
  for (int axis = 0; axis < rank; ++axis) {
    const Dim full = (spread.inputs[axis] - 1) * spread.strides[axis] + spread.extent(axis) + extra[axis];
    if (mode == "VALID") spread.before[axis] = spread.after[axis] = 0;
    Dim count = full - spread.before[axis] - spread.after[axis];
    if (!wanted.empty() || mode.starts_with("SAME")) {
      count =
          wanted.empty() ? spread.inputs[axis] * spread.strides[axis] : Dim(*(wanted.end() - rank + axis));
      const Dim total = max(full - count, 0);
      spread.before[axis] = floor_div(mode == "SAME_UPPER" ? total : total + 1, 2);
    }
    b.require_at_most(-count, 0, text("the amount by which the padding exceeds axis ", axis + 2));
    spread.outputs.push_back(count);
  }
  return spread;
}

// Zeros between the taps along an axis.
Value dilated(Builder& b, Value weights, int axis, std::int64_t dilation) {
  Dims shape = b.shape_of(weights);
  const Value spaced =
      pad_axis(b, b.unsqueeze(weights, axis + 1), axis + 1, 0, dilation - 1, b.scalar(0, weights->type));
  const Dim extent = (shape[axis] - 1) * dilation + 1;
  shape[axis] = shape[axis] * dilation;
  return b.slice(b.reshape(spaced, std::move(shape)), axis, 0, extent);
}

// From [channels, filters, taps...] to [groups * phases * filters, channels / groups, taps of a phase...].
Value phase_weights(Builder& b, Value weights, const Sliding& spread, const Sliding& gathering,
                    std::int64_t groups) {
  const Dims kernel = b.shape_of(weights);
  const Dim channels = floor_div(kernel[0], groups);
  Dim phases = 1;
  weights = b.reshape(weights, joined({groups, phases, kernel[1] * channels}, spread.taps));
  for (int axis = 0; axis < spread.rank(); ++axis) {
    const std::int64_t stride = spread.strides[axis];
    const int at = axis + 3;
    if (stride > 1) weights = dilated(b, weights, at, spread.dilations[axis]);
    const Dim missing = gathering.taps[axis] * stride - size_of_axis(b, weights, at);
    weights = pad_axis(b, weights, at, 0, missing, b.scalar(0, weights->type));
    Dims shape = b.shape_of(weights);
    weights = b.reshape(weights, graph::splice(shape, at, at + 1, Dims{gathering.taps[axis], stride}));
    shape[1] = phases = phases * stride;
    shape[at] = gathering.taps[axis];
    weights = b.reshape(b.move_axis(reversed(b, weights, at), at + 1, 2), std::move(shape));
  }
  weights = b.reshape(weights, joined({groups * phases, channels, kernel[1]}, gathering.taps));
  return b.reshape(b.move_axis(weights, 2, 1),
                   joined({groups * phases * kernel[1], channels}, gathering.taps));
}

// From [images, positions..., groups * phases * filters] to [images, positions * phases..., groups *
// filters].
Value interleave_phases(Builder& b, Value x, const Ints& strides, std::int64_t groups, const Dim& filters) {
  const int rank = static_cast<int>(strides.size());
  const Dims positions = positions_of(b, x);
  const Dim images = x->shape[0];
  Dim phases = graph::product(Dims(strides.begin(), strides.end()));
  Dims shape = {images};
  for (int axis = 0; axis < rank; ++axis) {
    const Dim outer = graph::product(shape), inner = graph::product(subshape(positions, axis + 1));
    phases = floor_div(phases, strides[axis]);
    x = b.reshape(x, {outer * positions[axis], inner * groups, strides[axis], phases * filters});
    x = b.move_axis(x, 2, 1);
    shape.push_back(positions[axis] * strides[axis]);
  }
  return b.reshape(x, joined(shape, {groups * filters}));
}

Value transposed_convolution(NodeContext& node, Builder& b) {
  const Value x = channels_last(b, node.input(0));
  const Value weights = node.input(1, x->rank());
  b.require_equal(x->shape.back(), weights->shape[0], "the number of channels of the input");
  const Dims kernel = b.shape_of(weights);
  const std::int64_t groups = read_groups(node, b, kernel[0], 0);
  const Sliding spread = read_transposed(node, b, positions_of(b, x), subshape(kernel, 2));

  Sliding gathering = spread;
  Dims skipped;  // outputs before the first that is wanted
  for (int axis = 0; axis < spread.rank(); ++axis) {
    const std::int64_t stride = spread.strides[axis];
    gathering.strides[axis] = 1;
    if (stride > 1) {
      gathering.taps[axis] = ceil_div(spread.extent(axis), stride);
      gathering.dilations[axis] = 1;
    }
    const Dim first = floor_div(spread.before[axis], stride);
    skipped.push_back(spread.before[axis] - first * stride);
    gathering.before[axis] = gathering.extent(axis) - 1 - first;
    gathering.outputs[axis] = ceil_div(skipped[axis] + spread.outputs[axis], stride);
  }
  const Value phased = phase_weights(b, weights, spread, gathering, groups);
  Value bias = node.optional_input(2);
  if (bias != nullptr) {
    require_shape(b, bias, {groups * kernel[1]}, "the bias");
    const Dim phases = graph::product(Dims(spread.strides.begin(), spread.strides.end()));
    bias = flattened(b, b.broadcast(b.reshape(bias, {groups, 1, kernel[1]}), {groups, phases, kernel[1]}));
  }
  Value y = interleave_phases(b, convolve(b, x, gathering, phased, bias, groups), spread.strides, groups,
                              kernel[1]);
  for (int axis = 0; axis < spread.rank(); ++axis)
    y = b.slice(y, axis + 1, skipped[axis], spread.outputs[axis]);
  return channels_first(b, y);
}

Value columns_to_image(NodeContext& node, Builder& b) {
  const Value x = node.input(0, 3);
  const Dims shape = b.shape_of(x);
  const Sliding sliding = read_sliding(node, b, node.sizes_input(1, kAnySize), node.sizes_input(2, kAnySize));
  const Dim taps = graph::product(sliding.taps), pixels = graph::product(sliding.inputs);
  const Dim channels = floor_div(shape[1], taps), planes = shape[0] * channels;
  require_shape(b, x, {shape[0], channels * taps, graph::product(sliding.outputs)}, "the input");
  const Value updates = b.transpose(b.reshape(x, {planes, taps, shape[2]}), {2, 1, 0});
  const Value sums =
      b.scatter(filled(b, 0, x->type, {pixels + 1, planes}), tap_pixels(b, sliding), updates, Combine::Sum);
  return b.reshape(swap_last_axes(b, b.slice(sums, 0, 0, pixels)),
                   joined({shape[0], channels}, sliding.inputs));
}

}  // namespace

Family transposed_convolution_family() {
  return {"Transposed convolution",
          {
              {kOnnx, "Col2Im", 18, columns_to_image},
              {kOnnx, "ConvTranspose", 1, transposed_convolution},
          }};
}

}  // namespace kaon::onnx
