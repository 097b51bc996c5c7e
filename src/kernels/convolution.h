// float32 convolutions. docs/convolution.md describes the algorithms.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/isa.h"
#include "kernels/window.h"

namespace kaon::kernels {

struct ConvolutionShape {
  Window window;
  std::int64_t groups;
  std::int64_t channels;  // of the input, in one group
  std::int64_t filters;   // the result's channels in one group
};

inline std::int64_t depth_of(const ConvolutionShape& shape) {
  return tap_count(shape.window) * shape.channels;
}

// It decides how the weights are packed, and how results are rounded.
struct ConvolutionAlgorithm {
  enum class Kind : std::uint8_t { Depthwise, Unfolded, Winograd, Planar };

  Kind kind = Kind::Unfolded;
  // The rest is for Winograd. Two axes are transformed at this many points; at one point an axis stays as it
  // is. They are the last two, unless the last is left to the products.
  std::array<int, 2> points{1, 1};
  bool slides_last_axis = false;
  // With few filters, a row of a product gives this many neighbours along that axis, to fill the lanes.
  std::int64_t abreast = 1;
};

// `shape` has the sizes of a typical image. Winograd and Planar work by tiles, and `exact_rows` rules them
// out.
ConvolutionAlgorithm choose_algorithm(const ConvolutionShape& shape, bool exact_rows);

// [taps, channels, groups * filters]
struct Filters {
  const float* data;
  std::array<std::int64_t, 3> strides;
};

// In floats. Neither looks at the sizes of the image.
std::int64_t packed_size(const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm);
void pack(Isa isa, const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm,
          const Filters& filters, float* packed);
// As in Product.
bool may_skip_zeros(Isa isa, const ConvolutionShape& shape, const ConvolutionAlgorithm& algorithm,
                    const float* packed);

// result = bias + the products + addend, then max(., 0) if `rectify`.
struct Convolution {
  ConvolutionShape shape;
  ConvolutionAlgorithm algorithm;
  const float* weights;  // packed
  const float* bias;     // read up to kColumnPadding past its end
  bool rectify;
  bool may_skip_zeros;

  Rows<const float> x{};  // all pixels
  // The share of the work to do. An algorithm that works by tiles writes other pixels than just these.
  Span rows{};
  Rows<const float> addend{};  // from rows.begin on, as is the result; may be null
  Rows<float> result{};
};

// The tiles that stand for the job's rows, counted through all images.
Span share_of_tiles(const Convolution& job, std::int64_t tiles_per_image);

// In floats.
std::int64_t scratch_size(const Convolution& job);
void convolve(Isa isa, const Convolution& job, float* scratch);

}  // namespace kaon::kernels
