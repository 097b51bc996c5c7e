// Operators that cut, join and pad along axes.
#include <algorithm>

#include "onnx/lower/common.h"
#include "onnx/region.h"

namespace kaon::onnx {
namespace {

// Any offset beyond this acts like it, and arithmetic on it cannot overflow.
constexpr std::int64_t kFar = 2 * graph::kMaxAxisSize;

// The listed axes, or else the first `count`.
std::vector<int> axes_or_first(const std::optional<Ints>& axes, std::size_t count, int rank) {
  if (axes ? axes->size() != count : std::cmp_greater(count, rank)) {
    invalid_model("there are sizes for ", count, " axes, expected ", axes ? axes->size() : rank);
  }
  return axes ? to_axes(*axes, rank) : axis_range(0, static_cast<int>(count));
}

Value concat(NodeContext& node, Builder& b) {
  const auto fallback = node.version() < 4 ? std::optional<std::int64_t>(1) : std::nullopt;
  return b.concat(node.inputs(), node.axis_attribute("axis", fallback, node.input(0)->rank()));
}

// Where each part starts, and its size. Sums of sizes would grow a term for each part.
std::pair<Dims, Dims> near_equal_parts(const Dim& total, std::int64_t count) {
  const Dim part = ceil_div(total, count);
  Dims starts, sizes;
  for (std::int64_t i = 0; i < count; ++i) {
    starts.push_back(min(part * i, total));
    sizes.push_back(min(part, max(total - part * i, 0)));
  }
  return {starts, sizes};
}

std::pair<Dims, Dims> split_parts(NodeContext& node, Builder& b, const Dim& total) {
  const auto count = static_cast<std::int64_t>(node.output_count());
  const bool is_listed = node.has_attribute("split") || node.has_input(1);
  if (!is_listed && node.version() >= 18) return near_equal_parts(total, count);
  const Dims sizes = is_listed ? node.sizes("split", 1, kAnySize) : Dims(count, floor_div(total, count));
  if (std::ssize(sizes) != count) invalid_model("there are ", sizes.size(), " sizes for ", count, " outputs");
  Dims starts = {0};
  for (const Dim& size : sizes) starts.push_back(graph::accumulate(starts.back(), size));
  b.require_equal(graph::sum(sizes), total, "the sum of the parts");
  return {starts, sizes};
}

Value split(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const int axis = node.axis_attribute("axis", 0, x->rank());
  if (node.output_count() == 0) invalid_model("the node has no outputs");
  const auto [starts, sizes] = split_parts(node, b, size_of_axis(b, x, axis));
  for (std::size_t i = 0; i < sizes.size(); ++i) node.set_output(i, b.slice(x, axis, starts[i], sizes[i]));
  return nullptr;
}

// Counts a negative position from the end, and stops it at `lowest`.
Dim from_start(const Dim& position, const Dim& size, std::int64_t lowest) {
  if (position.range().low >= 0) return min(position, kFar);
  const Dim near = min(max(position, -kFar), kFar);
  return select(less(near, 0), max(near + size, lowest), near);
}

Value slice_axis(Builder& b, Value x, int axis, const Dim& start, const Dim& end, std::int64_t step) {
  if (step == 0) invalid_model("a step is 0");
  step = std::clamp(step, -graph::kMaxAxisSize, graph::kMaxAxisSize);
  const Dim size = size_of_axis(b, x, axis);
  const Dim first = from_start(start, size, 0);
  if (step > 0) {
    const Dim count = max(ceil_div(min(from_start(end, size, 0), size) - first, step), 0);
    return b.slice(x, axis, min(first, size), count, step);
  }
  const Dim top = min(first, size - 1);
  const Dim count = max(ceil_div(top - from_start(end, size, -1), -step), 0);
  return b.slice(x, axis, max(top, 0), count, step);
}

// A loop often cuts its bounds from a list of offsets. Only the run knows their length, and checks it.
Dims slice_bounds(NodeContext& node, std::string_view attribute, std::size_t index, std::int64_t expected) {
  Builder& b = node.builder();
  if (!node.has_input(index) || node.region().ask(b.size(node.input(index)->element_count()))) {
    return node.sizes(attribute, index);
  }
  return b.read_elements(b.reshape(node.input(index), {expected}));
}

Value slice(NodeContext& node, Builder& b) {
  Value x = node.input(0);
  const std::optional<Ints> listed = node.structural_ints("axes", 3);
  const std::int64_t expected = listed ? std::ssize(*listed) : 1;
  const Dims starts = slice_bounds(node, "starts", 1, expected);
  const Dims ends = slice_bounds(node, "ends", 2, expected);
  const std::vector<int> axes = axes_or_first(listed, starts.size(), x->rank());
  const Ints steps = node.structural_ints("steps", 4).value_or(Ints(starts.size(), 1));
  if (ends.size() != starts.size() || steps.size() != starts.size()) {
    invalid_model("there are ", starts.size(), " starts, ", ends.size(), " ends and ", steps.size(),
                  " steps");
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    x = slice_axis(b, x, axes[i], b.simplify(starts[i]), b.simplify(ends[i]), steps[i]);
  }
  return x;
}

enum class PadMode : std::uint8_t { Constant, Reflect, Edge, Wrap };

// Where each element of the padded axis comes from.
Value padding_sources(Builder& b, PadMode mode, const Dim& size, const Dim& before, const Dim& after) {
  const Formula position = positions(b, before + size + after, 0, 1) - before;
  if (mode == PadMode::Edge) return position.at_most(size - 1).at_least(0);
  if (mode == PadMode::Wrap) return position % max(size, 1);
  const Dim period = max(2 * size - 2, 1);
  const Formula phase = position % period;
  return phase.at_most(phase.like(period) - phase);
}

// A negative amount crops.
Value resize_axis(Builder& b, Value x, int axis, const Dim& before, const Dim& after, PadMode mode,
                  Value fill) {
  const Dim left = max(before, 0);
  const Dim right = max(after, 0);
  const auto crop = [&](Value whole) {
    const Dim front = left - before;
    const Dim cropped = front + right - after;
    const Dim size = size_of_axis(b, whole, axis);
    b.require_at_most(cropped, size, text("the amount cropped from axis ", axis));
    return b.slice(whole, axis, front, size - cropped);
  };
  // Cropping may reach into constant padding, but the other modes repeat only what is left after it.
  if (mode == PadMode::Constant) return crop(pad_axis(b, x, axis, left, right, fill));
  x = crop(x);
  if (left == 0 && right == 0) return x;
  return b.gather(x, padding_sources(b, mode, size_of_axis(b, x, axis), left, right), axis);
}

Value pad(NodeContext& node, Builder& b) {
  Value x = node.input(0);
  const auto mode = static_cast<PadMode>(node.choice("mode", {"constant", "reflect", "edge", "wrap"}));
  const Dims pads = node.sizes("pads", 1, {-graph::kMaxAxisSize, graph::kMaxAxisSize});
  const std::optional<Ints> listed = node.structural_ints("axes", 3);
  const std::vector<int> axes = listed ? to_axes(*listed, x->rank()) : axis_range(0, x->rank());
  if (pads.size() != 2 * axes.size())
    invalid_model("there are ", pads.size(), " pads for ", axes.size(), " axes");
  const bool has_fill = node.has_input(2) && !b.same(node.input(2)->element_count(), 0);
  const Value fill =
      has_fill ? as_scalar(b, node.input(2)) : b.scalar(node.float_attribute("value", 0), x->type);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    x = resize_axis(b, x, axes[i], pads[i], pads[i + axes.size()], mode, fill);
  }
  return x;
}

Value center_crop_pad(NodeContext& node, Builder& b) {
  Value x = node.input(0);
  const Dims sizes = node.sizes_input(1, kAnySize);
  const auto listed = node.has_attribute("axes") ? std::optional(node.ints_attribute("axes")) : std::nullopt;
  const std::vector<int> axes = axes_or_first(listed, sizes.size(), x->rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Dim size = size_of_axis(b, x, axes[i]);
    const Dim kept = min(size, sizes[i]);
    const Dim before = floor_div(sizes[i] - kept, 2);
    x = b.slice(x, axes[i], floor_div(size - kept, 2), kept);
    x = pad_axis(b, x, axes[i], before, sizes[i] - kept - before, b.scalar(0, x->type));
  }
  return x;
}

// The border is left, top, right, bottom. A scale gives the height and the width instead of the last two.
Value crop_image(NodeContext& node, Builder& b) {
  Value x = node.input(0, 4);
  const Dims border = node.sizes("border", 1, kAnySize);
  const Dims scale = node.has_attribute("scale") ? node.sizes("scale", 1, kAnySize) : Dims();
  if (border.size() != 4 || (!scale.empty() && scale.size() != 2)) {
    invalid_model("the border needs 4 numbers, and the scale 2");
  }
  for (const int axis : {2, 3}) {
    const Dim& start = border[3 - axis];
    const Dim end = scale.empty() ? x->shape[axis] - border[5 - axis] : start + scale[axis - 2];
    x = slice_axis(b, x, axis, start, max(end, 0), 1);
  }
  return x;
}

Value triangle(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  require_min_rank(x, 2, "the input");
  const Dims matrix = subshape(b.shape_of(x), x->rank() - 2);
  const Formula diagonal = positions(b, matrix[1], 1, 2) - positions(b, matrix[0], 0, 2);
  const Value limit = node.has_input(1) ? as_scalar(b, node.input(1)) : b.size(0);
  return where(node.flag("upper", true) ? diagonal >= limit : diagonal <= limit, x, 0);
}

}  // namespace

Family slicing_family() {
  return {"Slicing and padding",
          {
              {kOnnx, "CenterCropPad", 18, center_crop_pad},
              {kOnnx, "Concat", 1, concat},
              {kOnnx, "Crop", 1, crop_image, kExperimental},
              {kOnnx, "DynamicSlice", 1, slice, kExperimental},
              {kOnnx, "Pad", 2, pad},
              {kOnnx, "Slice", 1, slice},
              {kOnnx, "Split", 2, split},
              {kOnnx, "Trilu", 14, triangle},
              {kMicrosoft, "Trilu", 1, triangle},
          }};
}

}  // namespace kaon::onnx
