// Cuts boxes on images into bins, and gives one pixel for each bin.
#pragma once

#include <cstdint>

namespace kaon::kernels {

struct RegionPooling {
  enum class Mode : std::uint8_t { MeanOfSamples, MaxOfSamples, MaxOfPixels };

  Mode mode;
  std::int64_t height;  // in bins
  std::int64_t width;
  float scale;               // from the boxes' units to pixels
  std::int64_t samples = 0;  // along each side of a bin; if not positive, about one for each pixel
  bool half_pixel = false;
};

template <class T>
struct Regions {
  const T* pixels;  // [images, height, width, channels]
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;
  const T* boxes;              // [count, 4]: left, top, right, bottom; any values are safe
  const std::int64_t* images;  // [count], in range
  std::int64_t count;
};

// Writes [count, how.height, how.width, channels]. T is float or double.
template <class T>
void pool_regions(const RegionPooling& how, const Regions<T>& regions, T* result);

}  // namespace kaon::kernels
