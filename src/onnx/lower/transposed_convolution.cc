// With stride s, the outputs s * q + phase of one phase are an ordinary convolution over q, by every s-th
// tap. So one convolution computes all phases as channels, which are then spread over the positions.
// Phases that have a tap fewer get another convolution: a weight of 0 would turn an infinity into NaN.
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

// From [channels, filters, taps * phases...] to [groups * phases * filters, channels / groups, taps...].
Value phase_weights(Builder& b, Value weights, const Dims& taps, const Dims& counts, std::int64_t groups) {
  const Dims kernel = b.shape_of(weights);
  const Dim channels = floor_div(kernel[0], groups);
  Dim phases = 1;
  weights = b.reshape(weights, joined({groups, phases, kernel[1] * channels}, subshape(kernel, 2)));
  for (int axis = 0; axis < std::ssize(taps); ++axis) {
    const int at = axis + 3;
    Dims shape = b.shape_of(weights);
    weights = b.reshape(weights, graph::splice(shape, at, at + 1, Dims{taps[axis], counts[axis]}));
    shape[1] = phases = phases * counts[axis];
    shape[at] = taps[axis];
    weights = b.reshape(b.move_axis(reversed(b, weights, at), at + 1, 2), std::move(shape));
  }
  weights = b.reshape(weights, joined({groups * phases, channels, kernel[1]}, taps));
  return b.reshape(b.move_axis(weights, 2, 1), joined({groups * phases * kernel[1], channels}, taps));
}

// The first `taps` taps of `count` phases along an axis.
Value some_phases(Builder& b, Value weights, int axis, const Dim& stride, const Dim& taps, const Dim& first,
                  const Dim& count) {
  const Dims shape = b.shape_of(weights);
  const Value table = b.reshape(with_length(b, weights, axis, taps * stride),
                                graph::splice(shape, axis, axis + 1, Dims{taps, stride}));
  return b.reshape(b.slice(table, axis + 1, first, count),
                   graph::splice(shape, axis, axis + 1, Dims{taps * count}));
}

struct Phases {
  Builder& b;
  Value x;
  Value bias;  // may be null
  std::int64_t groups;
  const Sliding& spread;

  // [images, positions..., groups * phases * filters]. The axes before the next have `counts` phases each.
  Value compute(Value weights, Sliding gathering, const Dims& counts) const {
    const auto axis = static_cast<int>(counts.size());
    if (axis == spread.rank()) return convolve_all(weights, gathering, counts);
    const Dim stride = spread.strides[axis], fewer = floor_div(spread.taps[axis], stride);
    const Dim longer = spread.taps[axis] - fewer * stride;
    const auto part = [&](const Dim& taps, const Dim& first, const Dim& count) {
      gathering.taps[axis] = taps;
      gathering.before[axis] = gathering.extent(axis) - 1 - floor_div(spread.before[axis], stride);
      return compute(some_phases(b, weights, axis + 2, stride, taps, first, count), gathering,
                     joined(counts, {count}));
    };
    if (longer == 0) return part(fewer, 0, stride);
    const Dim outer = groups * graph::product(counts);
    Values parts{part(fewer + 1, 0, longer), part(fewer, longer, stride - longer)};
    const Dims pixels = subshape(parts[0]->shape, 0, x->rank() - 1);
    for (Value& y : parts) y = b.reshape(y, joined(pixels, {outer, floor_div(y->shape.back(), outer)}));
    const Value y = b.concat(parts, x->rank());
    return b.reshape(y, joined(pixels, {outer * y->shape.back()}));
  }

  Value convolve_all(Value weights, const Sliding& gathering, const Dims& counts) const {
    const Dims channels{groups, graph::product(counts), weights->shape[1]};
    const Value shift = bias != nullptr
                            ? flattened(b, b.broadcast(b.reshape(bias, {groups, 1, channels[2]}), channels))
                            : nullptr;
    if (graph::product(gathering.taps) == 0) {
      return b.broadcast(shift != nullptr ? shift : b.scalar(0, x->type),
                         gathering.shape(x, graph::product(channels)));
    }
    return convolve(b, x, gathering, phase_weights(b, weights, gathering.taps, counts, groups), shift,
                    groups);
  }
};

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

// Adds up [outputs, taps, planes] where the taps lie. Gives [planes, pixels].
Value folded(Builder& b, Value taps, const Sliding& sliding) {
  const Dim pixels = graph::product(sliding.inputs);
  const Value sums = b.scatter(filled(b, 0, taps->type, {pixels + 1, taps->shape[2]}), tap_pixels(b, sliding),
                               taps, taps->type == DataType::Bool ? Combine::Max : Combine::Sum);
  return swap_last_axes(b, b.slice(sums, 0, 0, pixels));
}

// The slower way, where the phases have no simple pattern. Gives channels first.
Value scatter_products(Builder& b, Value x, Value weights, Sliding spread, std::int64_t groups) {
  const Dims kernel = b.shape_of(weights);
  const Dim images = x->shape[0], pixels = graph::product(spread.inputs), taps = graph::product(spread.taps);
  const Dim depth = floor_div(kernel[0], groups);
  const Value products = b.matmul(b.move_axis(b.reshape(x, {images * pixels, groups, depth}), 1, 0),
                                  b.reshape(weights, {groups, depth, kernel[1] * taps}));
  const Value ordered =
      b.transpose(b.reshape(products, {groups, images, pixels, kernel[1], taps}), {2, 4, 1, 0, 3});
  std::swap(spread.inputs, spread.outputs);
  return b.reshape(folded(b, b.reshape(ordered, {pixels, taps, images * groups * kernel[1]}), spread),
                   joined({images, groups * kernel[1]}, spread.inputs));
}

Value transposed_convolution(NodeContext& node, Builder& b) {
  const Value x = channels_last(b, node.input(0));
  const Value weights = node.input(1, x->rank()), bias = node.optional_input(2);
  b.require_equal(x->shape.back(), weights->shape[0], "the number of channels of the input");
  const Dims kernel = b.shape_of(weights);
  const std::int64_t groups = read_groups(node, b, kernel[0], 0);
  const Sliding spread = read_transposed(node, b, positions_of(b, x), subshape(kernel, 2));
  if (bias != nullptr) require_shape(b, bias, {groups * kernel[1]}, "the bias");

  Sliding gathering = spread;
  Dims skipped;  // outputs before the first that is wanted
  for (int axis = 0; axis < spread.rank(); ++axis) {
    const std::int64_t stride = spread.strides[axis];
    if (stride > 1 && (spread.dilations[axis] > 1 || !spread.taps[axis].is_constant())) {
      const Formula sums(b, scatter_products(b, x, weights, spread, groups));
      return bias != nullptr ? sums + along_axis(b, bias, 1, x->rank()) : sums;
    }
    gathering.strides[axis] = 1;
    skipped.push_back(spread.before[axis] - floor_div(spread.before[axis], stride) * stride);
    gathering.outputs[axis] = ceil_div(skipped[axis] + spread.outputs[axis], stride);
  }
  const Value phases = Phases{b, x, bias, groups, spread}.compute(weights, gathering, {});
  Value y = interleave_phases(b, phases, spread.strides, groups, kernel[1]);
  for (int axis = 0; axis < spread.rank(); ++axis)
    y = b.slice(y, axis + 1, skipped[axis], spread.outputs[axis]);
  return channels_first(b, y);
}

Value columns_to_image(NodeContext& node, Builder& b) {
  const Value x = node.input(0, 3);
  const Dims shape = b.shape_of(x);
  const Sliding sliding = read_sliding(node, b, node.sizes_input(1, kAnySize), node.sizes_input(2, kAnySize));
  const Dim taps = graph::product(sliding.taps), channels = floor_div(shape[1], taps);
  require_shape(b, x, {shape[0], channels * taps, graph::product(sliding.outputs)}, "the input");
  const Value updates = b.transpose(b.reshape(x, {shape[0] * channels, taps, shape[2]}), {2, 1, 0});
  return b.reshape(folded(b, updates, sliding), joined({shape[0], channels}, sliding.inputs));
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
