#pragma once

#include "plan/task_builder.h"

namespace kaon::plan {

// Adds the task of a node that slides `window` over its first input. A row is an output pixel.
//
// Operands: [pixels, channels], then [outputs] for each of `beside`, which have the node's shape ->
// [outputs]. Sizes: the members of each axis of a kernels::Window, in order.
Task& add_window_task(TaskBuilder& builder, Value node, const graph::Window& window,
                      const graph::Values& beside = {});

}  // namespace kaon::plan
