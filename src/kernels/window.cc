#include "kernels/window.h"

#include <algorithm>

namespace kaon::kernels {

Span WindowAxis::taps_inside(std::int64_t output) const {
  const auto taps_before = [this](std::int64_t distance) {
    if (distance <= 0) return std::int64_t{0};
    return distance >= extent() ? taps : (dilation == 1 ? distance : divide_up(distance, dilation));
  };
  return {taps_before(-origin(output)), taps_before(inputs - origin(output))};
}

WindowRuns::WindowRuns(const Window& window, std::int64_t first, std::int64_t count)
    : window_(window), rows_(count), image_(first) {
  for (std::size_t axis = window.size(); axis-- > 0;) {
    position_[axis] = image_ % window[axis].outputs;
    image_ /= window[axis].outputs;
  }
  const WindowAxis& last = window[2];
  inside_end_ = std::min(last.outputs, (last.inputs + last.before - last.extent()) / last.stride + 1);
}

bool WindowRuns::next() {
  row += count;
  if (row == rows_) return false;
  position_[2] += count;
  for (std::size_t axis = 2; position_[axis] == window_[axis].outputs; --axis) {
    position_[axis] = 0;
    ++(axis == 0 ? image_ : position_[axis - 1]);
    if (axis == 0) break;
  }
  source = image_;
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    const WindowAxis& along = window_[axis];
    taps[axis] = along.taps_inside(position_[axis]);
    source = source * along.inputs + along.origin(position_[axis]) + taps[axis].begin * along.dilation;
  }
  count = taps[2].size() == window_[2].taps ? std::min(rows_ - row, inside_end_ - position_[2]) : 1;
  if (taps[0].size() == 0 || taps[1].size() == 0 || taps[2].size() == 0) {
    taps = {};
    source = 0;
  }
  return true;
}

void unfold(const MoveKernels& move, const Window& window, const Pixels& x, const void* padding,
            std::int64_t first, std::int64_t count, Rows<void> result) {
  const auto size = static_cast<std::int64_t>(x.element_size);
  const std::int64_t taps = tap_count(window), step = window[2].stride * x.stride;
  const auto steps = tap_steps(window);
  const bool taps_adjoin = steps[2] * x.stride == x.channels;
  for (WindowRuns run(window, first, count); run.next();) {
    std::byte* rows = static_cast<std::byte*>(result.data) + run.row * result.stride * size;
    const auto& [planes, lines, columns] = run.taps;
    if (planes.size() * lines.size() * columns.size() < taps) {
      copy(move, x.element_size, {padding, 0, 0}, {rows, result.stride}, run.count, taps * x.channels);
    }
    const std::int64_t together = taps_adjoin ? columns.size() : 1;
    for (std::int64_t i = 0; i < planes.size(); ++i) {
      for (std::int64_t j = 0; j < lines.size(); ++j) {
        for (std::int64_t k = 0; k < columns.size(); k += together) {
          const std::int64_t pixel = run.source + i * steps[0] + j * steps[1] + k * steps[2];
          const std::int64_t tap =
              ((planes.begin + i) * window[1].taps + lines.begin + j) * window[2].taps + columns.begin + k;
          copy(move, x.element_size, {static_cast<const std::byte*>(x.data) + pixel * x.stride * size, step},
               {rows + tap * x.channels * size, result.stride}, run.count, together * x.channels);
        }
      }
    }
  }
}

}  // namespace kaon::kernels
