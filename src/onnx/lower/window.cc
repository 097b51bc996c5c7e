#include "onnx/lower/window.h"

#include <algorithm>

namespace kaon::onnx {
namespace {

// Keeps the products that kernels form of these within int64.
constexpr std::int64_t kMaxWindowNumber = std::int64_t{1} << 24;

}  // namespace

Ints read_window_list(NodeContext& node, std::string_view name, std::size_t count, std::int64_t least) {
  Ints values = node.ints_attribute(name, Ints());
  if (values.empty()) values.assign(count, least);
  if (values.size() != count) invalid_model("'", name, "' has ", values.size(), " values, expected ", count);
  for (const std::int64_t value : values) {
    if (value < least) invalid_model("'", name, "' holds ", value, ", expected at least ", least);
    if (value > kMaxWindowNumber)
      unsupported("'", name, "' holds ", value, ", and the limit is ", kMaxWindowNumber);
  }
  return values;
}

Value channels_last(Builder& b, Value x) {
  require_min_rank(x, 3, "the input");
  return b.move_axis(x, 1, x->rank() - 1);
}

Value channels_first(Builder& b, Value x) { return b.move_axis(x, x->rank() - 1, 1); }

Dims positions_of(Builder& b, Value x) { return subshape(b.shape_of(x), 1, x->rank() - 1); }

Dims Sliding::shape(Value x, const Dim& channels) const {
  return joined(joined({x->shape[0]}, outputs), {channels});
}

std::optional<graph::Window> Sliding::core_window() const {
  if (rank() > graph::Window::kMaxAxes || !std::ranges::all_of(taps, &Dim::is_constant)) return std::nullopt;
  graph::Window window{{}, before};
  for (int axis = 0; axis < rank(); ++axis) {
    window.axes.push_back({taps[axis].constant_term(), strides[axis], dilations[axis]});
  }
  return window;
}

bool Sliding::is_pointwise() const {
  for (int axis = 0; axis < rank(); ++axis) {
    if (taps[axis] != 1 || before[axis] != 0 || outputs[axis] != ceil_div(inputs[axis], strides[axis]))
      return false;
  }
  return true;
}

Dims kernel_shape(NodeContext& node) {
  const Ints taps = node.ints_attribute("kernel_shape");
  return {taps.begin(), taps.end()};
}

Sliding read_window_attributes(NodeContext& node, Builder& b, Dims inputs, Dims taps) {
  const std::size_t rank = inputs.size();
  if (taps.size() != rank) invalid_model("the kernel has ", taps.size(), " axes, expected ", rank);
  const Ints declared = node.ints_attribute("kernel_shape", Ints());
  if (!declared.empty() && declared.size() != rank) {
    invalid_model("'kernel_shape' has ", declared.size(), " values, expected ", rank);
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::string subject = "axis " + std::to_string(axis) + " of the kernel";
    if (!declared.empty()) b.require_equal(taps[axis], declared[axis], subject);
    taps[axis] = b.simplify(taps[axis]);
    if (known_less(taps[axis], 1)) invalid_model(subject, " is ", taps[axis], ", expected at least 1");
    b.require_at_most(1 - taps[axis], 0, "the amount by which the kernel is too short");
    b.require_at_most(taps[axis], kMaxWindowNumber, subject);
  }
  b.require_at_most(graph::product(taps), graph::kMaxAxisSize, "the size of the kernel");
  const Ints pads = read_window_list(node, "pads", 2 * rank, 0);
  const auto middle = pads.begin() + std::ssize(inputs);
  return {std::move(inputs),
          {},
          std::move(taps),
          read_window_list(node, "strides", rank, 1),
          read_window_list(node, "dilations", rank, 1),
          {pads.begin(), middle},
          {middle, pads.end()}};
}

Sliding read_sliding(NodeContext& node, Builder& b, Dims inputs, Dims taps) {
  enum AutoPad : std::uint8_t { Explicit, Valid, SameUpper, SameLower };
  Sliding sliding = read_window_attributes(node, b, std::move(inputs), std::move(taps));
  const std::size_t mode = node.string_attribute("auto_pad", "").empty()
                               ? std::size_t{Explicit}
                               : node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  for (int axis = 0; axis < sliding.rank(); ++axis) {
    const Dim &size = sliding.inputs[axis], extent = sliding.extent(axis), stride = sliding.strides[axis];
    Dim &before = sliding.before[axis], &after = sliding.after[axis];
    Dim& count = sliding.outputs.emplace_back();
    if (mode >= SameUpper) {
      count = ceil_div(size, stride);
      const Dim total = max((count - 1) * stride + extent - size, 0);
      before = floor_div(mode == SameUpper ? total : total + 1, 2);
      after = total - before;
      continue;
    }
    if (mode == Valid) before = after = 0;
    const Dim room = size + before + after - extent;
    // A window that would start after the input is left out.
    count = node.flag("ceil_mode") ? min(ceil_div(room, stride) + 1, ceil_div(size + before, stride))
                                   : floor_div(room, stride) + 1;
    if (count.range().low < 0)
      b.require_at_most(-count, 0,
                        text("the amount by which axis ", axis + 2, " is too short for the kernel"));
  }
  return sliding;
}

Value strided_pixels(Builder& b, Value x, const Sliding& sliding) {
  for (int axis = 0; axis < sliding.rank(); ++axis) {
    x = b.slice(x, axis + 1, 0, sliding.outputs[axis], sliding.strides[axis]);
  }
  return x;
}

Formula tap_positions(Builder& b, const Sliding& sliding, int axis) {
  const int rank = sliding.rank();
  return positions(b, sliding.outputs[axis], axis, 2 * rank) * Dim(sliding.strides[axis]) +
         positions(b, sliding.taps[axis], rank + axis, 2 * rank) * Dim(sliding.dilations[axis]) -
         sliding.before[axis];
}

Value tap_pixels(Builder& b, const Sliding& sliding) {
  const int rank = sliding.rank();
  Formula pixel(b, b.size(0)), inside(b, b.scalar(1, DataType::Bool));
  for (int axis = 0; axis < rank; ++axis) {
    const Formula at = tap_positions(b, sliding, axis);
    pixel = pixel * sliding.inputs[axis] + at;
    inside = inside & (at >= 0) & (at < sliding.inputs[axis]);
  }
  return as_matrix(b, where(inside, pixel, graph::product(sliding.inputs)), rank);
}

Value unfolded(Builder& b, Value x, const Sliding& sliding, Value padding) {
  const Value pixels = b.reshape(x, {x->shape[0], graph::product(sliding.inputs), x->shape.back()});
  return b.gather(pad_axis(b, pixels, 1, 0, 1, padding), tap_pixels(b, sliding), 1);
}

}  // namespace kaon::onnx
