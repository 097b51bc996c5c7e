#include "kernels/planar.h"

#include <algorithm>

#include "kernels/matmul.h"

namespace kaon::kernels {
namespace {

std::int64_t even_part(std::int64_t count, std::int64_t most) {
  return divide_up(count, divide_up(count, most));
}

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

// Short lines would leave a transposition with few lanes at work, so whole lines pass through `joined_` as
// one.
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
        joined_(inputs_ + tiling_.planes * tiling_.plane) {}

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
    constexpr float kZero = 0;
    const auto& [window, groups, channels, filters] = job_.shape;
    const WindowAxis &lines = window[1], &columns = window[2];
    const std::int64_t height = std::min(tiling_.height, lines.outputs - top);
    const std::int64_t width = std::min(tiling_.width, columns.outputs - left), step = tiling_.line_step;
    const Span ys = lines.inputs_inside(top, height + lines.taps - 1);
    const Span xs = columns.inputs_inside(left, width + columns.taps - 1);
    copy_({&kZero, 0, 0}, {inputs_}, 1, channels_ * tiling_.plane);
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

  template <class T>
  static bool is_joined(const Patch<T>& patch) {
    constexpr std::int64_t kLongLine = 128;
    return patch.width == patch.image_width && patch.width < kLongLine && patch.height > 1;
  }

  void split(const Patch<const float>& patch) const {
    const std::int64_t plane = tiling_.plane, step = tiling_.line_step;
    if (is_joined(patch)) {
      copy_({patch.pixels.data, 1, patch.pixels.stride}, {joined_, plane}, patch.channels,
            patch.height * patch.width);
      for (std::int64_t c = 0; c < patch.channels; ++c)
        copy_({joined_ + c * plane, patch.width}, {patch.planes + c * plane, step}, patch.height,
              patch.width);
      return;
    }
    for (std::int64_t y = 0; y < patch.height; ++y) {
      copy_({patch.pixels.row(y * patch.image_width), 1, patch.pixels.stride},
            {patch.planes + y * step, plane}, patch.channels, patch.width);
    }
  }

  void merge(const Patch<float>& patch) const {
    const std::int64_t plane = tiling_.plane, step = tiling_.line_step;
    if (is_joined(patch)) {
      for (std::int64_t c = 0; c < patch.channels; ++c)
        copy_({patch.planes + c * plane, step}, {joined_ + c * plane, patch.width}, patch.height,
              patch.width);
      copy_({joined_, 1, plane}, {patch.pixels.data, patch.pixels.stride}, patch.height * patch.width,
            patch.channels);
      return;
    }
    for (std::int64_t y = 0; y < patch.height; ++y) {
      copy_({patch.planes + y * step, 1, plane},
            {patch.pixels.row(y * patch.image_width), patch.pixels.stride}, patch.width, patch.channels);
    }
  }

  const Convolution& job_;
  Tiling tiling_;
  decltype(MoveKernels::copy) copy_;
  decltype(PlanarKernels::multiply) multiply_;
  std::int64_t channels_;
  float *inputs_, *results_, *joined_;
};

}  // namespace

std::int64_t planar_scratch_size(const ConvolutionShape& shape) {
  const Tiling tiling(shape);
  return 2 * tiling.planes * tiling.plane;
}

void convolve_planar(Isa isa, const Convolution& job, float* scratch) { Planar(isa, job, scratch).run(); }

}  // namespace kaon::kernels
