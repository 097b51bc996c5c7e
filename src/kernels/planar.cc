#include "kernels/planar.h"

#include <algorithm>

#include "kernels/matmul.h"

namespace kaon::kernels {
namespace {

// In outputs, and in floats for the planes.
struct Tiling {
  explicit Tiling(const ConvolutionShape& shape) : planes(shape.groups * (shape.channels + shape.filters)) {
    constexpr std::int64_t kTileFloats = 6 << 10, kLeastPixels = 512, kWidest = 256;
    const WindowAxis &lines = shape.window[1], &columns = shape.window[2];
    const std::int64_t pixels = std::max(kTileFloats / planes, kLeastPixels);
    width = even_part(columns.outputs, lines.outputs == 1 ? pixels : kWidest);
    height = even_part(lines.outputs, std::max(pixels / width, 4 * lines.taps - 3));
    line_step = width + columns.taps - 1;
    plane = round_up((height + lines.taps - 1) * line_step + kPlaneOverrun, kColumnPadding) | kColumnPadding;
  }

  std::int64_t planes, width, height, line_step, plane;
};

// A rectangle of pixels, and where it lies in planes.
template <class T>
struct Patch {
  Rows<T> pixels;
  std::int64_t image_width;
  std::int64_t channels, height, width;
  float* planes;
};

class Planar {
 public:
  Planar(Isa isa, const Convolution& job, float* scratch)
      : job_(job),
        tiling_(job.shape),
        copy_(move_kernels(isa).copy),
        multiply_(planar_kernels(isa).multiply),
        channels_(job.shape.groups * job.shape.channels),
        inputs_(scratch),
        results_(inputs_ + channels_ * tiling_.plane),
        staged_(inputs_ + tiling_.planes * tiling_.plane) {}

  void run() const {
    const WindowAxis &lines = job_.shape.window[1], &columns = job_.shape.window[2];
    const std::int64_t down = divide_up(lines.outputs, tiling_.height);
    const std::int64_t across = divide_up(columns.outputs, tiling_.width);
    const Span tiles = share_of_tiles(job_, down * across);
    for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      run_tile(tile / across / down, tile / across % down * tiling_.height, tile % across * tiling_.width);
    }
  }

 private:
  void run_tile(std::int64_t image, std::int64_t top, std::int64_t left) const {
    const auto& [window, groups, channels, filters] = job_.shape;
    const WindowAxis &lines = window[1], &columns = window[2];
    const std::int64_t height = std::min(tiling_.height, lines.outputs - top);
    const std::int64_t width = std::min(tiling_.width, columns.outputs - left), step = tiling_.line_step;
    const Span ys = lines.inputs_inside(top, height + lines.taps - 1);
    const Span xs = columns.inputs_inside(left, width + columns.taps - 1);
    clear(inputs_, channels_ * tiling_.plane);
    if (ys.size() > 0 && xs.size() > 0) {
      const std::int64_t pixel = (image * lines.inputs + lines.origin(top) + ys.begin) * columns.inputs +
                                 columns.origin(left) + xs.begin;
      split({{job_.x.row(pixel), job_.x.stride},
             columns.inputs,
             channels_,
             ys.size(),
             xs.size(),
             inputs_ + ys.begin * step + xs.begin});
    }
    const std::int64_t row = (image * lines.outputs + top) * columns.outputs + left - job_.rows.begin;
    const bool adds = job_.addend.data != nullptr;
    if (adds)
      split({{job_.addend.row(row), job_.addend.stride},
             columns.outputs,
             groups * filters,
             height,
             width,
             results_});
    for (std::int64_t group = 0; group < groups; ++group) {
      multiply_({{inputs_ + group * channels * tiling_.plane, tiling_.plane},
                 {results_ + group * filters * tiling_.plane, tiling_.plane},
                 (height - 1) * step + width,
                 step,
                 lines.taps,
                 columns.taps,
                 channels,
                 filters,
                 job_.weights + group * tap_count(window) * channels * filters,
                 job_.bias + group * filters,
                 adds,
                 job_.rectify});
    }
    merge({{job_.result.row(row), job_.result.stride},
           columns.outputs,
           groups * filters,
           height,
           width,
           results_});
  }

  // Short lines would leave a transposition with few lanes at work, so they pass through `staged_` as one.
  template <class T>
  static bool is_staged(const Patch<T>& patch) {
    constexpr std::int64_t kLongLine = 64;
    return patch.width < kLongLine && patch.pixels.stride == patch.channels;
  }

  void split(const Patch<const float>& patch) const {
    const auto& [pixels, image_width, channels, height, width, planes] = patch;
    const std::int64_t plane = tiling_.plane, step = tiling_.line_step;
    if (is_staged(patch)) {
      const std::int64_t count = (height - 1) * step + width;
      if (step > width) clear(staged_, count * channels);
      copy_({pixels.data, image_width * channels}, {staged_, step * channels}, height, width * channels);
      copy_({staged_, 1, channels}, {planes, plane}, channels, count);
      return;
    }
    for (std::int64_t y = 0; y < height; ++y)
      copy_({pixels.row(y * image_width), 1, pixels.stride}, {planes + y * step, plane}, channels, width);
  }

  void merge(const Patch<float>& patch) const {
    const auto& [pixels, image_width, channels, height, width, planes] = patch;
    const std::int64_t plane = tiling_.plane, step = tiling_.line_step;
    if (is_staged(patch)) {
      copy_({planes, 1, plane}, {staged_, channels}, (height - 1) * step + width, channels);
      copy_({staged_, step * channels}, {pixels.data, image_width * channels}, height, width * channels);
      return;
    }
    for (std::int64_t y = 0; y < height; ++y)
      copy_({planes + y * step, 1, plane}, {pixels.row(y * image_width), pixels.stride}, width, channels);
  }

  void clear(float* values, std::int64_t count) const {
    constexpr float kZero = 0;
    copy_({&kZero, 0, 0}, {values}, 1, count);
  }

  const Convolution& job_;
  Tiling tiling_;
  decltype(MoveKernels::copy) copy_;
  decltype(PlanarKernels::multiply) multiply_;
  std::int64_t channels_;
  float *inputs_, *results_, *staged_;
};

}  // namespace

std::int64_t planar_scratch_size(const ConvolutionShape& shape) {
  const Tiling tiling(shape);
  return 2 * tiling.planes * tiling.plane;
}

void convolve_planar(Isa isa, const Convolution& job, float* scratch) { Planar(isa, job, scratch).run(); }

}  // namespace kaon::kernels
