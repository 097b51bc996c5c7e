#pragma once

#include <algorithm>

#include "plan/task_builder.h"

namespace kaon::plan {

// Adds the task of a node that slides `window` over its first input. A row is an output pixel.
//
// Operands: [pixels, channels], then [outputs] for each of `beside`, which have the node's shape ->
// [outputs]. Sizes: the members of each axis of a kernels::Window, in order.
Task& add_window_task(TaskBuilder& builder, Value node, const graph::Window& window,
                      const graph::Values& beside = {});

// Whether a Conv's step writes just the rows that it is given, so that it can share a tile with others. The
// rest gain more by sharing work between neighbouring lines: they may write any rows, though none twice.
inline bool keeps_to_its_rows(const graph::op::Conv& conv, const Weights& filters) {
  constexpr std::int64_t kFewestChannels = 8;
  const auto leaves_gaps = [](const graph::Window::Axis& axis) {
    return axis.stride > 1 || axis.dilation > 1;
  };
  return (filters.shape[1] == 1 && filters.shape[2] == conv.groups && conv.groups >= kFewestChannels) ||
         (conv.window.axes.size() > 1 && std::ranges::all_of(conv.window.axes, leaves_gaps));
}

}  // namespace kaon::plan
