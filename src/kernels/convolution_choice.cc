// Estimates the cycles that each algorithm takes for one image on one imagined core: 16 lanes, two
// multiply-adds a cycle, and weights that come from L3. The real machine has no say, so the bits are the same
// on all.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "kernels/matmul.h"
#include "kernels/planar.h"
#include "kernels/winograd.h"
#include "kernels/winograd_points.h"

namespace kaon::kernels {
namespace {

using Kind = ConvolutionAlgorithm::Kind;

constexpr std::int64_t kLanes = 16;
constexpr double kCallCycles = 30;

double real(std::int64_t count) { return static_cast<double>(count); }
double vectors(std::int64_t floats) { return real(divide_up(floats, kLanes)); }

// `share` is that of the multiply-adds that are not skipped.
double product_cycles(double rows, std::int64_t depth, std::int64_t columns, double cycles_per_load,
                      double share = 1) {
  constexpr double kStoreDepth = 4;
  // A single vector of columns needs a load for each multiply-add.
  const double per_vector = columns <= kLanes ? 0.95 : 0.55;
  const double computing = rows * (real(depth) * share + kStoreDepth) * vectors(columns) * per_vector;
  const double streaming = real(depth) * vectors(columns) * cycles_per_load;
  return std::max(computing, streaming) + std::min(computing, streaming) / 4 + 2 * kCallCycles;
}

// For a vector of weights. Large layers belong to models that no cache holds.
double load_cycles(const ConvolutionShape& shape) {
  const double weights = real(shape.groups * shape.filters) * real(shape.channels * tap_count(shape.window));
  return weights < 4e3 ? 2 : weights < 2e5 ? 8 : 13;
}

double unfolded_cycles(const ConvolutionShape& shape) {
  constexpr double kNotZero = 0.8;
  const auto& [planes, lines, columns] = shape.window;
  const double pixels = real(planes.outputs) * real(lines.outputs) * real(columns.outputs);
  const std::int64_t together = shape.groups == 1 && columns.dilation == 1 ? columns.taps : 1;
  const double runs =
      real(std::min(columns.outputs, 1 + 2 * std::abs(columns.before))) / real(columns.outputs);
  const double copying = pixels * real(tap_count(shape.window) / together) *
                         (2 * vectors(together * shape.channels) + 1 + runs * kCallCycles);
  return real(shape.groups) *
         (copying + product_cycles(pixels, tap_count(shape.window) * shape.channels, shape.filters,
                                   load_cycles(shape), shape.channels >= kLanes ? kNotZero : 1));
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
             product_cycles(tiles * real(layout.tile_rows), layout.depth, layout.columns, load_cycles(shape));
}

double depthwise_cycles(const ConvolutionShape& shape) {
  const auto& [planes, lines, columns] = shape.window;
  return real(planes.outputs) * real(lines.outputs) * real(columns.outputs) * vectors(shape.groups) *
         (real(tap_count(shape.window)) + 2);
}

double planar_cycles(const ConvolutionShape& shape) {
  const WindowAxis &lines = shape.window[1], &columns = shape.window[2];
  const auto moving = [&](std::int64_t channels) {
    const double transposing = channels <= 4 ? 3 * real(channels) : 100 * vectors(channels);
    return real(lines.outputs) *
           (real(columns.outputs) / kLanes * transposing + 3 * real(channels) * vectors(columns.outputs));
  };
  const double pixels = real(lines.outputs) * real(columns.outputs + columns.taps - 1) + kPlaneOverrun / 2.0;
  const double products = real(shape.groups * shape.channels * tap_count(shape.window));
  return pixels / kLanes * products * (0.5 * real(shape.filters) + 0.8 * real(divide_up(shape.filters, 4))) +
         moving(shape.groups * shape.channels) + moving(shape.groups * shape.filters) + 10 * kCallCycles;
}

bool is_plain(const WindowAxis& axis) { return axis.stride == 1 && axis.dilation == 1; }
bool is_absent(const WindowAxis& axis) {
  return axis.taps == 1 && axis.inputs == 1 && axis.outputs == 1 && axis.before == 0;
}

// Rounding errors grow with the points, and so does the memory of the weights.
std::vector<int> possible_points(const WindowAxis& axis) {
  if (!is_plain(axis)) return {};
  if (axis.taps == 1) return {1};
  std::vector<int> points;
  for (int count = 4; count <= kMaxPoints; count += 2) {
    if (count > axis.taps && count <= 2 * axis.taps) points.push_back(count);
  }
  return points;
}

std::vector<ConvolutionAlgorithm> winograd_algorithms(const ConvolutionShape& shape) {
  const auto& [first, middle, last] = shape.window;
  std::vector<ConvolutionAlgorithm> found;
  const auto add = [&](const WindowAxis& outer, const WindowAxis& inner, bool slides, std::int64_t abreast) {
    for (const int outer_points : possible_points(outer)) {
      for (const int inner_points : possible_points(inner)) {
        if (std::min(outer_points, inner_points) > 1 && std::max(outer_points, inner_points) == kMaxPoints)
          continue;
        found.push_back({Kind::Winograd, {outer_points, inner_points}, slides, abreast});
      }
    }
  };
  if (is_absent(first)) add(middle, last, false, 1);
  if (last.dilation == 1 && last.stride <= last.taps && (shape.groups == 1 || last.taps == 1)) {
    const std::int64_t most = shape.groups == 1 ? std::max<std::int64_t>(2 * kLanes / shape.filters, 1) : 1;
    for (std::int64_t abreast = 1; abreast <= most; ++abreast) add(first, middle, true, abreast);
  }
  return found;
}

}  // namespace

ConvolutionAlgorithm choose_algorithm(const ConvolutionShape& shape, bool exact_rows) {
  const bool is_depthwise = shape.channels == 1 && shape.filters == 1;
  ConvolutionAlgorithm best{is_depthwise ? Kind::Depthwise : Kind::Unfolded};
  const auto is_empty = [](const WindowAxis& axis) { return axis.outputs == 0; };
  if (exact_rows || shape.channels == 0 || shape.filters == 0 || std::ranges::any_of(shape.window, is_empty))
    return best;
  double least = is_depthwise ? depthwise_cycles(shape) : unfolded_cycles(shape);
  const auto consider = [&](const ConvolutionAlgorithm& algorithm, double cycles) {
    if (cycles >= least) return;
    best = algorithm;
    least = cycles;
  };
  if (shape.filters < kLanes && is_absent(shape.window[0]) && std::ranges::all_of(shape.window, is_plain)) {
    consider({Kind::Planar}, planar_cycles(shape));
  }
  for (const ConvolutionAlgorithm& algorithm : winograd_algorithms(shape)) {
    consider(algorithm, winograd_cycles(shape, algorithm));
  }
  return best;
}

}  // namespace kaon::kernels
