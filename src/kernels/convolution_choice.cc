// Estimates the cycles that each algorithm takes for one image on one imagined core: 16 lanes, two
// multiply-adds a cycle, and weights that come from L3. The real machine has no say, so the bits are the same
// on all.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "kernels/matmul.h"
#include "kernels/winograd.h"
#include "kernels/winograd_points.h"

namespace kaon::kernels {
namespace {

using Kind = ConvolutionAlgorithm::Kind;

constexpr std::int64_t kLanes = 16;
constexpr double kCallCycles = 30;

double real(std::int64_t count) { return static_cast<double>(count); }
double vectors(std::int64_t floats) { return real(divide_up(floats, kLanes)); }

double product_cycles(double rows, std::int64_t depth, std::int64_t columns) {
  constexpr double kCyclesPerWeightVector = 8, kStoreDepth = 4;
  const double per_vector = columns <= kLanes ? 0.7 : 0.55;
  const double computing = rows * (real(depth) + kStoreDepth) * vectors(columns) * per_vector;
  const double streaming = real(depth) * vectors(columns) * kCyclesPerWeightVector;
  return std::max(computing, streaming) + std::min(computing, streaming) / 4 + 2 * kCallCycles;
}

double unfolded_cycles(const ConvolutionShape& shape) {
  const auto& [planes, lines, columns] = shape.window;
  const double pixels = real(planes.outputs) * real(lines.outputs) * real(columns.outputs);
  const std::int64_t together = shape.groups == 1 && columns.dilation == 1 ? columns.taps : 1;
  const double runs =
      real(std::min(columns.outputs, 1 + 2 * std::abs(columns.before))) / real(columns.outputs);
  const double copying = pixels * real(tap_count(shape.window) / together) *
                         (2 * vectors(together * shape.channels) + 1 + runs * kCallCycles);
  return real(shape.groups) *
         (copying + product_cycles(pixels, tap_count(shape.window) * shape.channels, shape.filters));
}

double winograd_cycles(const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm) {
  const WinogradLayout layout(shape, algorithm);
  const double tiles = real(layout.outer.tiles()) * real(layout.inner.tiles()) * real(layout.segments);
  const std::int64_t pixels = layout.groups * layout.useful_rows * layout.abreast;
  const double lines =
      vectors(pixels * layout.line.stride * layout.channels) + vectors(pixels * layout.filters);
  const double passes = layout.outer.points == 1 ? 1 : 2;
  const double per_vector = 1.5 * passes + (layout.outer.points + layout.inner.points) / 8.0;
  const double margins =
      layout.tile_rows > layout.useful_rows ? 2 * kCallCycles + 4 * real(layout.points()) : 0;
  return tiles * (real(layout.points()) * lines * per_vector + 2 * passes * kCallCycles + margins) +
         real(layout.groups * layout.points()) *
             product_cycles(tiles * real(layout.tile_rows), layout.depth, layout.columns);
}

std::vector<int> possible_points(const WindowAxis& axis) {
  if (axis.stride != 1 || axis.dilation != 1) return {};
  if (axis.taps == 1) return {1};
  std::vector<int> points;
  for (int count = 4; count <= kMaxPoints; count += 2) {
    if (count > axis.taps) points.push_back(count);
  }
  return points;
}

// Rounding errors grow with the points, and so does the memory of the weights.
bool is_moderate(int outer_points, int inner_points, std::int64_t taps) {
  constexpr std::int64_t kMaxGrowth = 4;
  if (std::int64_t{outer_points} * inner_points > kMaxGrowth * taps) return false;
  return std::min(outer_points, inner_points) == 1 || std::max(outer_points, inner_points) < kMaxPoints;
}

std::vector<ConvolutionAlgorithm> winograd_algorithms(const ConvolutionShape& shape) {
  const auto& [first, middle, last] = shape.window;
  std::vector<ConvolutionAlgorithm> found;
  const auto add = [&](const WindowAxis& outer, const WindowAxis& inner, bool slides, std::int64_t abreast) {
    for (const int outer_points : possible_points(outer)) {
      for (const int inner_points : possible_points(inner)) {
        if (!is_moderate(outer_points, inner_points, outer.taps * inner.taps)) continue;
        found.push_back({Kind::Winograd, {outer_points, inner_points}, slides, abreast});
      }
    }
  };
  if (first.taps == 1 && first.inputs == 1 && first.outputs == 1 && first.before == 0)
    add(middle, last, false, 1);
  if (last.dilation == 1 && last.stride <= last.taps && (shape.groups == 1 || last.taps == 1)) {
    const std::int64_t most = shape.groups == 1 ? std::max<std::int64_t>(2 * kLanes / shape.filters, 1) : 1;
    for (std::int64_t abreast = 1; abreast <= most; ++abreast) add(first, middle, true, abreast);
  }
  return found;
}

}  // namespace

ConvolutionAlgorithm choose_algorithm(const ConvolutionShape& shape) {
  if (shape.channels == 1 && shape.filters == 1) return {Kind::Depthwise};
  ConvolutionAlgorithm best;
  const auto is_empty = [](const WindowAxis& axis) { return axis.outputs == 0; };
  if (shape.channels == 0 || shape.filters == 0 || std::ranges::any_of(shape.window, is_empty)) return best;
  double least = unfolded_cycles(shape);
  for (const ConvolutionAlgorithm& algorithm : winograd_algorithms(shape)) {
    const double cycles = winograd_cycles(shape, algorithm);
    if (cycles >= least) continue;
    best = algorithm;
    least = cycles;
  }
  return best;
}

}  // namespace kaon::kernels
