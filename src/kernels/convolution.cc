#include "kernels/convolution.h"

#include <algorithm>
#include <vector>

#include "kernels/channelwise.h"
#include "kernels/matmul.h"
#include "kernels/planar.h"
#include "kernels/winograd.h"

namespace kaon::kernels {
namespace {

using Kind = ConvolutionAlgorithm::Kind;

std::int64_t depth_of(const ConvolutionShape& shape) { return tap_count(shape.window) * shape.channels; }

// Unfolded rows stay in L1 beside small weights. Larger weights need more rows to be worth streaming.
std::int64_t unfolded_rows(const Convolution& job) {
  constexpr std::int64_t kUnit = 24, kInL1 = 4 << 10, kInL2 = 100 << 10;
  const std::int64_t depth = std::max<std::int64_t>(depth_of(job.shape), 1), rows = job.rows.size();
  const bool small = packed_size(depth, job.shape.filters) <= 2 * kInL1;
  const std::int64_t most =
      small ? std::max(kInL1 / depth, kUnit) : std::clamp(kInL2 / depth, 2 * kUnit, 8 * kUnit);
  return std::min(rows, round_up(divide_up(rows, divide_up(rows, most)), kUnit));
}

// Long rows start on a cache line.
std::int64_t unfolded_stride(std::int64_t depth) {
  return depth < 4 * kColumnPadding ? depth : (divide_up(depth, kColumnPadding) | 1) * kColumnPadding;
}

void convolve_unfolded(Isa isa, const Convolution& job, float* scratch) {
  constexpr float kZero = 0;
  const auto& [window, groups, channels, filters] = job.shape;
  const std::int64_t depth = depth_of(job.shape), stride = unfolded_stride(depth), block = unfolded_rows(job);
  for (std::int64_t row = 0; row < job.rows.size(); row += block) {
    const std::int64_t rows = std::min(block, job.rows.size() - row);
    for (std::int64_t group = 0; group < groups; ++group) {
      unfold(move_kernels(isa), window,
             {job.x.data + group * channels, sizeof(float), job.x.stride, channels}, &kZero,
             job.rows.begin + row, rows, {scratch, stride});
      Product product{.rows = rows,
                      .depth = depth,
                      .columns = filters,
                      .a = {scratch, stride},
                      .b = {job.weights + group * packed_size(depth, filters), Product::kPacked},
                      .start = {job.bias + group * filters, 0},
                      .result = {job.result.row(row) + group * filters, job.result.stride},
                      .rectify = job.rectify,
                      .may_skip_zeros = job.may_skip_zeros};
      if (job.addend.data != nullptr)
        product.addend = {job.addend.row(row) + group * filters, job.addend.stride};
      matmul_kernels(isa).multiply(product);
    }
  }
}

// One group's filters as [taps, channels, filters].
void copy_group(Isa isa, const ConvolutionShape& shape, const Filters& filters, std::int64_t group,
                float* target) {
  const float* source = filters.data + group * shape.filters * filters.strides[2];
  for (std::int64_t channel = 0; channel < shape.channels; ++channel) {
    move_kernels(isa).copy({source + channel * filters.strides[1], filters.strides[0], filters.strides[2]},
                           {target + channel * shape.filters, shape.channels * shape.filters},
                           tap_count(shape.window), shape.filters);
  }
}

}  // namespace

std::int64_t packed_size(const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm) {
  if (algorithm.kind == Kind::Depthwise) return packed_size(tap_count(shape.window), shape.groups);
  if (algorithm.kind == Kind::Winograd)
    return shape.groups * WinogradLayout(shape, algorithm).group_weights();
  if (algorithm.kind == Kind::Planar) return shape.groups * depth_of(shape) * shape.filters;
  return shape.groups * packed_size(depth_of(shape), shape.filters);
}

void pack(Isa isa, const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm,
          const Filters& filters, float* packed) {
  const std::int64_t size = packed_size(shape, algorithm);
  if (size == 0) return;
  if (algorithm.kind == Kind::Depthwise) {
    std::fill_n(packed, size, 0.0F);
    move_kernels(isa).copy({filters.data, filters.strides[0], filters.strides[2]},
                           {packed, round_up(shape.groups, kColumnPadding)}, tap_count(shape.window),
                           shape.groups);
    return;
  }
  std::vector<float> dense(depth_of(shape) * shape.filters + kColumnPadding);
  for (std::int64_t group = 0; group < shape.groups; ++group, packed += size / shape.groups) {
    copy_group(isa, shape, filters, group, dense.data());
    if (algorithm.kind == Kind::Winograd) {
      pack_winograd(isa, WinogradLayout(shape, algorithm), dense.data(), packed);
    } else if (algorithm.kind == Kind::Planar) {
      std::copy_n(dense.data(), size / shape.groups, packed);
    } else {
      matmul_kernels(isa).pack({dense.data(), shape.filters}, depth_of(shape), shape.filters, packed);
    }
  }
}

bool may_skip_zeros(Isa isa, const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm,
                    const float* packed) {
  // Fewer channels are those of an image, not of a ReLU.
  constexpr std::int64_t kFewestChannels = 16;
  if (algorithm.kind != Kind::Unfolded || shape.channels < kFewestChannels) return false;
  for (std::int64_t group = 0; group < shape.groups;
       ++group, packed += packed_size(depth_of(shape), shape.filters)) {
    if (!matmul_kernels(isa).is_finite(packed, depth_of(shape), shape.filters)) return false;
  }
  return true;
}

Span share_of_tiles(const Convolution& job, std::int64_t tiles_per_image) {
  const auto& [planes, lines, columns] = job.shape.window;
  const std::int64_t pixels = planes.outputs * lines.outputs * columns.outputs;
  const auto tile_at = [&](std::int64_t row) {
    return static_cast<std::int64_t>(__int128_t{row} * tiles_per_image / pixels);
  };
  return {tile_at(job.rows.begin), tile_at(job.rows.end)};
}

std::int64_t scratch_size(const Convolution& job) {
  constexpr std::int64_t kTapFloats = sizeof(ChannelwiseTap) / sizeof(float);
  if (job.shape.filters == 0) return 0;
  if (job.algorithm.kind == Kind::Depthwise) return most_taps_inside(job.shape.window) * kTapFloats;
  if (job.algorithm.kind == Kind::Planar) return planar_scratch_size(job.shape);
  if (job.algorithm.kind == Kind::Winograd) return winograd_scratch_size(job);
  return unfolded_rows(job) * unfolded_stride(depth_of(job.shape));
}

void convolve(Isa isa, const Convolution& job, float* scratch) {
  if (job.shape.filters == 0) return;
  switch (job.algorithm.kind) {
    case Kind::Depthwise:
      channelwise_kernels(isa).convolve({.window = job.shape.window,
                                         .channels = job.shape.groups,
                                         .x = job.x,
                                         .rows = job.rows,
                                         .result = job.result,
                                         .taps = reinterpret_cast<ChannelwiseTap*>(scratch),
                                         .weights = {job.weights, round_up(job.shape.groups, kColumnPadding)},
                                         .bias = job.bias,
                                         .addend = job.addend,
                                         .rectify = job.rectify});
      break;
    case Kind::Unfolded: convolve_unfolded(isa, job, scratch); break;
    case Kind::Planar: convolve_planar(isa, job, scratch); break;
    case Kind::Winograd: convolve_winograd(isa, job, scratch); break;
  }
}

}  // namespace kaon::kernels
