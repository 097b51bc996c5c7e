// The sizes of the products, and their weights.
#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "kernels/matmul.h"
#include "kernels/winograd.h"
#include "kernels/winograd_points.h"

namespace kaon::kernels {
namespace {

// What a tap counts for at a point. It includes the division of Lagrange's interpolation.
double tap_factor(const TransformedAxis& axis, int point, std::int64_t tap) {
  if (point == axis.points - 1) return tap == axis.taps - 1 ? 1 : 0;
  const auto value_of = [&](int index) {
    return index == 0 ? 0 : pair_points(axis.points)[(index - 1) / 2] * (index % 2 == 1 ? 1 : -1);
  };
  double factor = 1;
  for (std::int64_t i = 0; i < tap; ++i) factor *= value_of(point);
  for (int other = 0; other < axis.points - 1; ++other) {
    if (other != point) factor /= value_of(point) - value_of(other);
  }
  return factor;
}

// [points, taps]
std::vector<double> tap_factors(const TransformedAxis& axis) {
  std::vector<double> factors(axis.points * axis.taps);
  for (std::int64_t i = 0; i < std::ssize(factors); ++i)
    factors[i] = tap_factor(axis, static_cast<int>(i / axis.taps), i % axis.taps);
  return factors;
}

// The same for both axes together.
std::vector<float> tap_factors(const TransformedAxis& outer, const TransformedAxis& inner) {
  const std::vector<double> of_outer = tap_factors(outer), of_inner = tap_factors(inner);
  std::vector<float> factors(of_outer.size() * of_inner.size());
  float* next = factors.data();
  for (int i = 0; i < outer.points; ++i) {
    for (int j = 0; j < inner.points; ++j) {
      for (const double first : std::span(of_outer).subspan(i * outer.taps, outer.taps)) {
        for (const double second : std::span(of_inner).subspan(j * inner.taps, inner.taps))
          *next++ = static_cast<float>(first * second);
      }
    }
  }
  return factors;
}

// Each output of those abreast gets the filters, moved along by its stride.
std::vector<float> side_by_side(const WinogradLayout& layout, const float* filters) {
  const std::int64_t lines = layout.outer.taps * layout.inner.taps, rows = layout.line.taps * layout.channels;
  std::vector<float> wide(lines * layout.depth * layout.columns);
  for (std::int64_t line = 0; line < lines; ++line) {
    for (std::int64_t output = 0; output < layout.abreast; ++output) {
      const std::int64_t first = line * layout.depth + output * layout.line.stride * layout.channels;
      for (std::int64_t row = 0; row < rows; ++row) {
        std::copy_n(filters + (line * rows + row) * layout.filters, layout.filters,
                    &wide[(first + row) * layout.columns + output * layout.filters]);
      }
    }
  }
  return wide;
}

}  // namespace

WinogradLayout::WinogradLayout(const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm)
    : outer{shape.window[algorithm.slides_last_axis ? 0 : 1], algorithm.points[0]},
      inner{shape.window[algorithm.slides_last_axis ? 1 : 2], algorithm.points[1]},
      line(algorithm.slides_last_axis ? shape.window[2] : WindowAxis{}),
      groups(shape.groups),
      channels(shape.channels),
      filters(shape.filters),
      abreast(algorithm.abreast),
      depth((line.taps + (abreast - 1) * line.stride) * channels),
      columns(abreast * filters) {
  constexpr std::int64_t kTileFloats = 64 << 10, kLeastRows = 24;
  const std::int64_t step = abreast * line.stride, rows = divide_up(line.outputs, abreast);
  const std::int64_t row_floats = groups * std::max(step * channels, columns);
  segments = divide_up(rows, std::max(kTileFloats / (points() * row_floats), kLeastRows));
  useful_rows = divide_up(rows, std::max<std::int64_t>(segments, 1));
  tile_rows = useful_rows - 1 + divide_up(depth / channels, step);
}

std::int64_t WinogradLayout::group_weights() const { return points() * packed_size(depth, columns); }

// Packing only moves elements, so it comes first: there are fewer taps than points.
void pack_winograd(Isa isa, const WinogradLayout& layout, const float* filters, float* packed) {
  const std::vector<float> wide = layout.abreast > 1 ? side_by_side(layout, filters) : std::vector<float>();
  const TransformedAxis &outer = layout.outer, &inner = layout.inner;
  const std::int64_t taps = outer.taps * inner.taps, size = packed_size(layout.depth, layout.columns);
  const auto by_tap = std::make_unique_for_overwrite<float[]>(taps * size);
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    const float* matrix = (wide.empty() ? filters : wide.data()) + tap * layout.depth * layout.columns;
    matmul_kernels(isa).pack({matrix, layout.columns}, layout.depth, layout.columns, &by_tap[tap * size]);
  }
  const std::vector<float> factors = tap_factors(outer, inner);
  matmul_kernels(isa).multiply({.rows = layout.points(),
                                .depth = taps,
                                .columns = size,
                                .a = {factors.data(), taps},
                                .b = {by_tap.get(), size},
                                .result = {packed, size}});
}

}  // namespace kaon::kernels
