// Operators that read an image at places that the data decides.
#include <array>

#include "onnx/lower/convolution.h"
#include "onnx/lower/host_results.h"
#include "onnx/lower/interpolation.h"

namespace kaon::onnx {
namespace {

Value grid_sample(NodeContext& node, Builder& b) {
  Value x = channels_last(b, node.input(0));
  const Value grid = node.input(1, x->rank());
  const Dims sizes = positions_of(b, x), points = positions_of(b, grid);
  const auto rank = std::ssize(sizes);
  require_shape(b, grid, joined(joined({x->shape[0]}, points), {rank}), "the grid");
  const std::size_t mode = node.choice("mode", {"linear", "cubic", "nearest", "bilinear", "bicubic"}) % 3;
  const Filter filter{std::array{Filter::Kind::Linear, Filter::Kind::Cubic, Filter::Kind::Nearest}[mode]};
  const bool aligned = node.flag("align_corners");
  const std::array beyond = {Beyond::Zeros, Beyond::Border,
                             aligned ? Beyond::MirrorAtCentres : Beyond::MirrorAtEdges};

  std::vector<Formula> places;
  const Value list = b.reshape(grid, {grid->shape[0], graph::product(points), rank});
  for (int axis = 0; axis < rank; ++axis) {
    const Formula from_start = Formula(b, pick(b, list, 2, rank - 1 - axis)) + 1;
    places.push_back(aligned ? from_start / 2 * (sizes[axis] - 1) : (from_start * sizes[axis] - 1) / 2);
  }
  const DataType type = x->type;
  if (filter.kind != Filter::Kind::Nearest && !is_floating(type)) x = b.cast(x, DataType::Float64);
  const Value values =
      sample(b, x, places, filter, beyond[node.choice("padding_mode", {"zeros", "border", "reflection"})]);
  return channels_first(
      b, b.reshape(b.cast(values, type), joined(joined({x->shape[0]}, points), {x->shape.back()})));
}

Value deformable_convolution(NodeContext& node, Builder& b) {
  const Value x = channels_last(b, node.input(0));
  const Value weights = node.input(1, x->rank());
  const Dims kernel = b.shape_of(weights);
  const std::int64_t groups = read_groups(node, b, x->shape.back(), kernel[0]);
  const Dim images = x->shape[0], channels = kernel[1] * groups,
            parts = node.int_attribute("offset_group", 1);
  if (known_less(parts, 1)) invalid_model("'offset_group' is ", parts);
  const Dim part = floor_div(channels, parts);
  b.require_equal(x->shape.back(), channels, "the number of channels of the input");
  b.require_equal(channels - part * parts, 0, "the channels left over by 'offset_group'");
  const Sliding sliding = read_sliding(node, b, positions_of(b, x), subshape(kernel, 2));
  const int rank = sliding.rank();
  const Dim taps = graph::product(sliding.taps), outputs = graph::product(sliding.outputs);
  require_shape(b, node.input(2), joined({images, parts * taps * rank}, sliding.outputs), "the offsets");

  // Each part of the channels is an image of its own, with a point for each tap and output.
  const Value offsets = b.reshape(node.input(2), {images * parts, taps, rank, outputs});
  std::vector<Formula> places;
  for (int axis = 0; axis < rank; ++axis) {
    const Value regular = b.broadcast(tap_positions(b, sliding, axis), joined(sliding.outputs, sliding.taps));
    const Value place = b.add(pick(b, offsets, 2, axis),
                              b.cast(swap_last_axes(b, as_matrix(b, regular, rank)), offsets->type));
    places.emplace_back(b, as_matrix(b, place, 1));
  }
  const Value split = b.move_axis(b.reshape(x, {images, graph::product(sliding.inputs), parts, part}), 2, 1);
  Value values = sample(b, b.reshape(split, joined(joined({images * parts}, sliding.inputs), {part})), places,
                        {Filter::Kind::Linear}, Beyond::Zeros);
  if (node.has_input(4)) {
    require_shape(b, node.input(4), joined({images, parts * taps}, sliding.outputs), "the mask");
    values = b.mul(values, b.reshape(node.input(4), {images * parts, taps * outputs, 1}));
  }
  values = b.transpose(b.reshape(values, {images, parts, taps, outputs, part}), {0, 3, 2, 1, 4});
  const Formula product(
      b, multiply_taps(b, b.reshape(values, {images, outputs, taps, channels}), weights, groups));
  if (node.has_input(3)) require_shape(b, node.input(3), {kernel[0]}, "the bias");
  return channels_first(
      b, b.reshape(product.plus_optional(node.optional_input(3)), sliding.shape(x, kernel[0])));
}

Value pool_regions(Builder& b, const kernels::RegionPooling& how, Value x, Value boxes, Value images) {
  x = channels_last(b, x);
  if (!is_floating(x->type)) invalid_model("the input is ", x->type, ", expected a floating-point type");
  if (how.height < 1 || how.width < 1) invalid_model("the output size is ", how.height, " by ", how.width);
  require_shape(b, images, {boxes->shape[0]}, "the batch indices");
  const Dims shape = {boxes->shape[0], how.height, how.width, x->shape.back()};
  const Values inputs = {x, b.cast(boxes, x->type), b.wrap_index(images, x->shape[0])};
  return channels_first(
      b, b.host(host::built_in(host::PoolRegions{how}), inputs, {result_of_shape(x->type, shape)})[0]);
}

Value roi_align(NodeContext& node, Builder& b) {
  using Mode = kernels::RegionPooling::Mode;
  constexpr std::int64_t kMaxSamples = 1024;
  const Value boxes = node.input(1, 2);
  require_shape(b, boxes, {boxes->shape[0], 4}, "the regions");
  const std::int64_t samples = node.int_attribute("sampling_ratio", 0);
  if (samples > kMaxSamples) unsupported("'sampling_ratio' is ", samples, ", and the limit is ", kMaxSamples);
  const kernels::RegionPooling how{
      .mode = node.choice("mode", {"avg", "max"}) == 0 ? Mode::MeanOfSamples : Mode::MaxOfSamples,
      .height = node.int_attribute("output_height", 1),
      .width = node.int_attribute("output_width", 1),
      .scale = node.float_attribute("spatial_scale", 1),
      .samples = samples,
      .half_pixel = node.version() >= 16 &&
                    node.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0};
  return pool_regions(b, how, node.input(0, 4), boxes, node.input(2));
}

Value max_roi_pool(NodeContext& node, Builder& b) {
  const Value regions = node.input(1, 2);
  require_shape(b, regions, {regions->shape[0], 5}, "the regions");
  const Ints size = node.ints_attribute("pooled_shape");
  require_length("pooled_shape", size.size(), 2);
  const kernels::RegionPooling how{kernels::RegionPooling::Mode::MaxOfPixels, size[0], size[1],
                                   node.float_attribute("spatial_scale", 1)};
  return pool_regions(b, how, node.input(0, 4), b.slice(regions, 1, 1, 4),
                      b.cast(pick(b, regions, 1, 0), DataType::Int64));
}

}  // namespace

Family sampling_family() {
  return {"Sampling",
          {
              {kOnnx, "DeformConv", 19, deformable_convolution},
              {kOnnx, "GridSample", 16, grid_sample},
              {kOnnx, "MaxRoiPool", 1, max_roi_pool},
              {kOnnx, "RoiAlign", 10, roi_align, "`sampling_ratio` is at most 1024."},
              {kMicrosoft, "GridSample", 1, grid_sample},
          }};
}

}  // namespace kaon::onnx
