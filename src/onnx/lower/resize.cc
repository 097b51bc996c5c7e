// One axis after another. Indices and weights depend on sizes alone, so they are often constants.
#include <algorithm>
#include <cmath>

#include "onnx/lower/interpolation.h"

namespace kaon::onnx {
namespace {

// Places are float32, as in the frameworks: which element is nearest can depend on their rounding.
constexpr DataType kPlaceType = DataType::Float32;

enum class Mapping : std::uint8_t { HalfPixel, Symmetric, PyTorch, AlignCorners, Asymmetric, Shifted, Crop };

struct Axis {
  int index;
  Dim inputs;
  Dim outputs;
  Formula scale;
};

std::optional<float> known(Builder& b, Value scalar) {
  const graph::TensorPointer data = b.evaluate(scalar);
  return data ? std::optional(data->values<float>()[0]) : std::nullopt;
}

Dim truncated(Builder& b, const Formula& number) {
  return b.read_elements(number.cast(DataType::Int64), kAnySize)[0];
}

Axis scaled_axis(Builder& b, Value x, int index, const Formula& scale) {
  constexpr std::int64_t kSimpleFraction = 64;
  const Dim inputs = size_of_axis(b, x, index);
  const std::optional<float> value = known(b, scale);
  if (value && !(*value > 0)) invalid_model("the scale of axis ", index, " is ", *value);
  // A size that is a formula keeps shapes comparable.
  const float steps = value.value_or(0) * kSimpleFraction;
  const bool is_simple = value && steps == std::trunc(steps) && *value < (1 << 16);
  return {index, inputs,
          is_simple ? floor_div(inputs * static_cast<std::int64_t>(steps), kSimpleFraction)
                    : truncated(b, scale * inputs),
          scale};
}

std::vector<Axis> scaled_axes(Builder& b, Value x, const std::vector<int>& indices, Value scales) {
  require_shape(b, scales, {std::ssize(indices)}, "the scales");
  std::vector<Axis> axes;
  for (const int index : indices) {
    const Formula scale(b, pick(b, scales, 0, std::ssize(axes)));
    axes.push_back(scaled_axis(b, x, index, scale.cast(kPlaceType)));
  }
  return axes;
}

std::vector<Axis> sized_axes(NodeContext& node, Builder& b, Value x, const std::vector<int>& indices) {
  if (!node.input(3)->element_count().is_constant())
    require_shape(b, node.input(3), {std::ssize(indices)}, "the sizes");
  const Dims sizes = node.sizes_input(3, kAnySize);
  if (sizes.size() != indices.size())
    invalid_model("there are ", sizes.size(), " sizes, expected ", indices.size());
  std::vector<Axis> axes;
  for (const int index : indices) {
    const Dim inputs = size_of_axis(b, x, index), outputs = b.simplify(sizes[axes.size()]);
    const Formula one(b, b.scalar(1, kPlaceType));
    axes.push_back({index, inputs, outputs, inputs == outputs ? one : one.like(outputs) / inputs});
  }
  const std::size_t policy =
      node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == 0 || axes.empty()) return axes;
  Formula scale = axes[0].scale;
  for (const Axis& axis : axes) scale = policy == 1 ? scale.at_most(axis.scale) : scale.at_least(axis.scale);
  for (Axis& axis : axes) axis = {axis.index, axis.inputs, truncated(b, scale * axis.inputs + 0.5), scale};
  return axes;
}

class Resizer {
 public:
  Resizer(NodeContext& node, Builder& b)
      : node_(node), b_(b), is_legacy_(node.version() < 11 || node.op_type() == "Upsample") {
    const std::size_t mode = node.choice("mode", {"nearest", "linear", "cubic", "bilinear"});
    filter_ = {mode == 3 ? Filter::Kind::Linear : static_cast<Filter::Kind>(mode),
               node.float_attribute("cubic_coeff_a", -0.75F)};
    if (is_legacy_) return;
    mapping_ = static_cast<Mapping>(
        node.choice("coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}));
  }

  Value resize(Value x, const std::vector<Axis>& axes) {
    const DataType type = x->type;
    const bool rounds = filter_.kind != Filter::Kind::Nearest && !is_floating(type);
    if (rounds) x = b_.cast(x, size_of(type) < 4 ? DataType::Float32 : DataType::Float64);
    std::optional<Formula> outside;
    // The inner axes go first: their short rows are the slower to gather, and most resizing enlarges.
    for (std::size_t i = axes.size(); i-- > 0;) {
      const Axis& axis = axes[i];
      const std::optional<Crop> crop = crop_of(i, axes.size());
      if (!crop && axis.inputs == axis.outputs && known(b_, axis.scale) == 1) continue;
      const Formula place = crop ? cropped_places(axis, *crop) : places(axis);
      x = filter_.kind == Filter::Kind::Nearest
              ? b_.gather(x, clamped(nearest(place, axis), axis), axis.index)
              : blended(x, place, axis);
      if (!crop) continue;
      const Formula here(b_, along_axis(b_, (place < 0) | (place > axis.inputs - 1), axis.index, x->rank()));
      outside = outside ? *outside | here : here;
    }
    if (outside)
      x = b_.select(*outside, b_.scalar(node_.float_attribute("extrapolation_value", 0), x->type), x);
    return rounds ? Formula(b_, x).apply(ScalarOp::Round).cast(type) : x;
  }

 private:
  struct Crop {
    Formula start;
    Formula end;
  };

  std::optional<Crop> crop_of(std::size_t i, std::size_t count) const {
    if (mapping_ != Mapping::Crop) return std::nullopt;
    const Value roi = b_.cast(node_.input(1), kPlaceType);
    const auto length = static_cast<std::int64_t>(count), at = static_cast<std::int64_t>(i);
    require_shape(b_, roi, {2 * length}, "the region");
    return Crop{{b_, pick(b_, roi, 0, at)}, {b_, pick(b_, roi, 0, length + at)}};
  }

  Formula outputs_of(const Axis& axis) const { return positions(b_, axis.outputs, 0, 1).cast(kPlaceType); }

  Formula cropped_places(const Axis& axis, const Crop& crop) const {
    const Formula output = outputs_of(axis);
    const Dim last = axis.inputs - 1;
    return where(output.like(axis.outputs) > 1,
                 crop.start * last + output * (crop.end - crop.start) * last / (axis.outputs - 1),
                 (crop.start + crop.end) * 0.5 * last);
  }

  // Where in the input each output lies.
  Formula places(const Axis& axis) const {
    const Formula output = outputs_of(axis);
    if (mapping_ == Mapping::Asymmetric) return output / axis.scale;
    if (mapping_ == Mapping::AlignCorners) return output * (axis.inputs - 1) / max(axis.outputs - 1, 1);
    const Formula centre = (output + 0.5) / axis.scale;
    if (mapping_ == Mapping::Shifted) return centre;
    if (mapping_ == Mapping::PyTorch) return where(output.like(axis.outputs) > 1, centre - 0.5, 0);
    if (mapping_ == Mapping::HalfPixel) return centre - 0.5;
    const Formula kept = output.like(axis.outputs) / (axis.scale * axis.inputs);
    return (1 - kept) * axis.inputs / 2 + centre - 0.5;
  }

  Formula nearest(const Formula& place, const Axis& axis) const {
    if (is_legacy_) return where(axis.scale < 1, place.apply(ScalarOp::Ceil), place.apply(ScalarOp::Floor));
    switch (node_.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})) {
      case 0: return (place - 0.5).apply(ScalarOp::Ceil);
      case 1: return (place + 0.5).apply(ScalarOp::Floor);
      case 2: return place.apply(ScalarOp::Floor);
      default: return place.apply(ScalarOp::Ceil);
    }
  }

  static Formula clamped(const Formula& place, const Axis& axis) {
    return place.cast(DataType::Int64).at_most(axis.inputs - 1).at_least(0);
  }

  Value blended(Value x, const Formula& place, const Axis& axis) const {
    constexpr std::int64_t kMostUnrolled = 4;
    const bool widens = node_.flag("antialias"), excludes = node_.flag("exclude_outside");
    const Formula narrowing = widens ? axis.scale.at_most(1) : place.like(1);
    Dim radius = filter_.radius();
    if (widens) {
      // A scale that needs more than this leaves no output.
      const Dim most = (2 * axis.inputs + 1) * radius;
      radius = truncated(b_, (filter_.radius() / narrowing).apply(ScalarOp::Ceil).at_most(most));
    }
    const Formula centre(b_, b_.unsqueeze(place, 1));
    Formula near = neighbours(b_, place, radius);
    Formula weight = filter_.weight((near - centre).cast(x->type) * narrowing.cast(x->type));
    // A weight of 0 must not meet an infinity. Of two taps, both can take half of the element that is hit.
    const bool has_two_taps = radius == 1 && !widens && !excludes;
    if (has_two_taps) {
      const Formula is_hit = centre.equals(centre.apply(ScalarOp::Floor));
      near = where(is_hit, centre, near);
      weight = where(is_hit, weight.like(0.5), weight);
    }
    const auto weighted = [&](Value elements, Value weights) {
      const Formula factor(b_, weights), product = Formula(b_, elements) * factor;
      return has_two_taps ? product : where(!factor.equals(0), product, 0);
    };
    const Formula index = clamped(near, axis);
    if (excludes) weight = where((near >= 0) & (near < axis.inputs), weight, 0);
    if (widens || excludes) weight = weight / b_.reduce(Combine::Sum, weight, {1});

    if (!radius.is_constant() || 2 * radius.constant_term() > kMostUnrolled) {
      const Dims spread = joined(b_.shape_of(weight), Dims(x->rank() - axis.index - 1, 1));
      const Value terms = weighted(b_.gather(x, index, axis.index), b_.reshape(weight, spread));
      return b_.squeeze(b_.reduce(Combine::Sum, terms, {axis.index + 1}), axis.index + 1);
    }
    const auto term = [&](std::int64_t tap) {
      return weighted(b_.gather(x, pick(b_, index, 1, tap), axis.index),
                      along_axis(b_, pick(b_, weight, 1, tap), axis.index, x->rank()));
    };
    Formula sum = term(0);
    for (std::int64_t tap = 1; tap < 2 * radius.constant_term(); ++tap) sum = sum + term(tap);
    return sum;
  }

  NodeContext& node_;
  Builder& b_;
  bool is_legacy_;
  Filter filter_{};
  Mapping mapping_ = Mapping::Asymmetric;
};

Value resize(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const Ints listed = node.ints_attribute("axes", Ints());
  const std::vector<int> axes = listed.empty() ? axis_range(0, x->rank()) : to_axes(listed, x->rank());
  const bool has_sizes = node.has_input(3) && !b.same(node.input(3)->element_count(), 0);
  return Resizer(node, b).resize(
      x, has_sizes ? sized_axes(node, b, x, axes) : scaled_axes(b, x, axes, node.input(2)));
}

Value upsample(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  Value scales = node.optional_input(1);
  if (node.version() < 9) {
    const std::span<const float> listed = node.floats_attribute("scales");
    std::vector<float> values(listed.begin(), listed.end());
    if (node.has_attribute("height_scale"))
      values = {1, 1, node.float_attribute("height_scale"), node.float_attribute("width_scale")};
    scales = list_constant(b, values);
  }
  if (scales == nullptr) invalid_model("the scales are missing");
  return Resizer(node, b).resize(x, scaled_axes(b, x, axis_range(0, x->rank()), scales));
}

}  // namespace

Family resize_family() {
  return {"Resizing",
          {
              {kOnnx, "Resize", 10, upsample},
              {kOnnx, "Resize", 11, resize},
              {kOnnx, "Upsample", 1, upsample},
          }};
}

}  // namespace kaon::onnx
