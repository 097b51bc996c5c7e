#include "kernels/convolution.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "kernels/channelwise.h"
#include "kernels/matmul.h"
#include "kernels/planar.h"
#include "kernels/unfolded.h"
#include "kernels/winograd.h"

namespace kaon::kernels {
namespace {

using Kind = ConvolutionAlgorithm::Kind;

// One group's filters as [taps, channels, filters].
void copy_group(Isa isa, const ConvolutionShape& shape, const Filters& filters, std::int64_t group,
                float* target) {
  const float* source = filters.data + group * shape.filters * filters.strides[2];
  const std::int64_t taps = tap_count(shape.window);
  // Files hold [filters, channels, taps], which is one large transposition and a shuffle of whole rows.
  if (filters.strides[1] == taps * filters.strides[0]) {
    const auto rows = std::make_unique_for_overwrite<float[]>(depth_of(shape) * shape.filters);
    move_kernels(isa).copy({source, filters.strides[0], filters.strides[2]}, {rows.get(), shape.filters},
                           depth_of(shape), shape.filters);
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      move_kernels(isa).copy({rows.get() + tap * shape.filters, taps * shape.filters},
                             {target + tap * shape.channels * shape.filters, shape.filters}, shape.channels,
                             shape.filters);
    }
    return;
  }
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    move_kernels(isa).copy({source + tap * filters.strides[0], filters.strides[1], filters.strides[2]},
                           {target + tap * shape.channels * shape.filters, shape.filters}, shape.channels,
                           shape.filters);
  }
}

}  // namespace

std::int64_t packed_size(const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm) {
  if (algorithm.kind == Kind::Depthwise) return packed_size(tap_count(shape.window), shape.groups);
  if (algorithm.kind == Kind::Winograd) {
    return shape.groups *
               (WinogradLayout(shape, algorithm).group_weights() + depth_of(shape) * shape.filters) +
           kColumnPadding;
  }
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
  const std::int64_t plain_size = depth_of(shape) * shape.filters;
  if (algorithm.kind == Kind::Unfolded) {
    const auto plain = std::make_unique_for_overwrite<float[]>(plain_size);
    for (std::int64_t group = 0; group < shape.groups; ++group, packed += size / shape.groups) {
      copy_group(isa, shape, filters, group, plain.get());
      matmul_kernels(isa).pack({plain.get(), shape.filters}, depth_of(shape), shape.filters, packed);
    }
    return;
  }
  // Winograd's weights are followed by the plain ones.
  float* plain = packed;
  if (algorithm.kind == Kind::Winograd)
    plain += shape.groups * WinogradLayout(shape, algorithm).group_weights();
  for (std::int64_t group = 0; group < shape.groups; ++group) {
    copy_group(isa, shape, filters, group, plain + group * plain_size);
  }
  if (algorithm.kind == Kind::Planar) return;
  std::fill_n(plain + shape.groups * plain_size, kColumnPadding, 0.0F);
  const WinogradLayout layout(shape, algorithm);
  for (std::int64_t group = 0; group < shape.groups; ++group) {
    pack_winograd(isa, layout, plain + group * plain_size, packed + group * layout.group_weights());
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
  return unfolded_scratch_size(job);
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
    case Kind::Unfolded: convolve_unfolded(isa, job, true, scratch); break;
    case Kind::Planar: convolve_planar(isa, job, scratch); break;
    case Kind::Winograd: convolve_winograd(isa, job, scratch); break;
  }
}

}  // namespace kaon::kernels
