#include "kernels/regions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/window.h"

namespace kaon::kernels {
namespace {

using Mode = RegionPooling::Mode;

// Truncated, within [low, high]. NaN gives `low`.
std::int64_t whole(double value, std::int64_t low, std::int64_t high) {
  if (!(value > static_cast<double>(low))) return low;
  return value < static_cast<double>(high) ? static_cast<std::int64_t>(value) : high;
}

constexpr std::int64_t kFar = std::int64_t{1} << 30;

// The samples of one bin along one axis.
template <class T>
class Samples {
 public:
  struct Between {
    std::int64_t low, high;
    T share;  // of `high`
  };

  Samples(const RegionPooling& how, T from, T to, std::int64_t bins, std::int64_t bin, std::int64_t pixels)
      : pixels_(pixels) {
    const T shift = how.half_pixel ? T{0.5} : T{0};
    const T start = from * how.scale - shift, length = to * how.scale - shift - start;
    size_ = (how.half_pixel ? length : std::max(length, T{1})) / static_cast<T>(bins);
    start_ = start + static_cast<T>(bin) * size_;
    count = how.samples > 0 ? how.samples : whole(std::ceil(size_), 0, kFar);
    inside = {0, pixels > 0 ? count : 0};
    if (how.samples <= 0) {
      // A box may be far larger than the image. Samples are at least half a pixel apart.
      inside.begin = whole((-1.0 - start_) * static_cast<double>(count) / size_ - 1, 0, inside.end);
      inside.end = std::min(inside.end, inside.begin + 2 * pixels + 8);
    }
    while (inside.size() > 0 && !is_inside(inside.begin)) ++inside.begin;
    while (inside.size() > 0 && !is_inside(inside.end - 1)) --inside.end;
  }

  Between operator[](std::int64_t i) const {
    const T at = std::max(place(i), T{0});
    const std::int64_t low = whole(at, 0, pixels_ - 1);
    return low + 1 == pixels_ ? Between{low, low, 0} : Between{low, low + 1, at - static_cast<T>(low)};
  }

  std::int64_t count;
  Span inside;

 private:
  T place(std::int64_t i) const {
    return start_ + (static_cast<T>(i) + T{0.5}) * size_ / static_cast<T>(count);
  }
  bool is_inside(std::int64_t i) const { return place(i) >= -1 && place(i) <= static_cast<T>(pixels_); }

  std::int64_t pixels_;
  T start_, size_;
};

// Pieces of a fixed length, which compilers turn into vector code.
template <class T, class Function>
void update(T* values, std::int64_t count, const Function& next_value) {
  constexpr int kPiece = 16;
  std::int64_t first = 0;
  for (; first + kPiece <= count; first += kPiece) {
    std::array<T, kPiece> piece;  // NOLINT(*-member-init)
    for (int i = 0; i < kPiece; ++i) piece[i] = next_value(first + i);
    std::ranges::copy(piece, values + first);
  }
  for (; first < count; ++first) values[first] = next_value(first);
}

template <class T>
void pool_samples(Mode mode, const Regions<T>& regions, const T* image, const Samples<T>& ys,
                  const Samples<T>& xs, T* bin) {
  const std::int64_t channels = regions.channels, count = std::max<std::int64_t>(ys.count * xs.count, 1);
  // A sample outside the image is 0.
  const bool from_zero = mode == Mode::MeanOfSamples || ys.inside.size() * xs.inside.size() < count;
  std::fill_n(bin, channels, from_zero ? 0 : -std::numeric_limits<T>::infinity());
  for (std::int64_t i = ys.inside.begin; i < ys.inside.end; ++i) {
    for (std::int64_t j = xs.inside.begin; j < xs.inside.end; ++j) {
      const auto y = ys[i], x = xs[j];
      const T *upper = image + y.low * regions.width * channels,
              *lower = image + y.high * regions.width * channels;
      const T *a = upper + x.low * channels, *b = upper + x.high * channels;
      const T *c = lower + x.low * channels, *d = lower + x.high * channels;
      const T wa = (1 - y.share) * (1 - x.share), wb = (1 - y.share) * x.share;
      const T wc = y.share * (1 - x.share), wd = y.share * x.share;
      if (mode == Mode::MeanOfSamples) {
        update(bin, channels,
               [=](std::int64_t k) { return bin[k] + (wa * a[k] + wb * b[k] + wc * c[k] + wd * d[k]); });
      } else {
        update(bin, channels, [=](std::int64_t k) {
          return std::max({bin[k], wa * a[k], wb * b[k], wc * c[k], wd * d[k]});
        });
      }
    }
  }
  if (mode == Mode::MeanOfSamples)
    update(bin, channels, [=](std::int64_t k) { return bin[k] / static_cast<T>(count); });
}

// The pixels that a bin touches along one axis. Both ends of the box belong to it.
template <class T>
Span pixels_of(const RegionPooling& how, T from, T to, std::int64_t bins, std::int64_t bin,
               std::int64_t pixels) {
  const std::int64_t first = whole(std::round(from * how.scale), -kFar, kFar);
  const std::int64_t last = whole(std::round(to * how.scale), -kFar, kFar);
  const T size = static_cast<T>(std::max<std::int64_t>(last - first + 1, 1)) / static_cast<T>(bins);
  return {whole(std::floor(static_cast<T>(bin) * size) + static_cast<double>(first), 0, pixels),
          whole(std::ceil(static_cast<T>(bin + 1) * size) + static_cast<double>(first), 0, pixels)};
}

template <class T>
void pool_pixels(const Regions<T>& regions, const T* image, Span ys, Span xs, T* bin) {
  const bool is_empty = ys.size() <= 0 || xs.size() <= 0;
  std::fill_n(bin, regions.channels, is_empty ? 0 : std::numeric_limits<T>::lowest());
  for (std::int64_t y = ys.begin; y < ys.end; ++y) {
    for (std::int64_t x = xs.begin; x < xs.end; ++x) {
      const T* pixel = image + (y * regions.width + x) * regions.channels;
      update(bin, regions.channels, [=](std::int64_t k) { return std::max(bin[k], pixel[k]); });
    }
  }
}

}  // namespace

template <class T>
void pool_regions(const RegionPooling& how, const Regions<T>& regions, T* result) {
  for (std::int64_t index = 0; index < regions.count && regions.channels > 0; ++index) {
    const T* box = regions.boxes + 4 * index;
    const T* image =
        regions.pixels + regions.images[index] * regions.height * regions.width * regions.channels;
    for (std::int64_t y = 0; y < how.height; ++y) {
      for (std::int64_t x = 0; x < how.width; ++x, result += regions.channels) {
        if (how.mode == Mode::MaxOfPixels) {
          pool_pixels(regions, image, pixels_of(how, box[1], box[3], how.height, y, regions.height),
                      pixels_of(how, box[0], box[2], how.width, x, regions.width), result);
        } else {
          pool_samples(how.mode, regions, image, Samples(how, box[1], box[3], how.height, y, regions.height),
                       Samples(how, box[0], box[2], how.width, x, regions.width), result);
        }
      }
    }
  }
}

template void pool_regions(const RegionPooling&, const Regions<float>&, float*);
template void pool_regions(const RegionPooling&, const Regions<double>&, double*);

}  // namespace kaon::kernels
