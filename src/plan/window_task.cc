#include "plan/window_task.h"

namespace kaon::plan {
namespace {

// Axes of one position go first, so that the last axis, which kernels run along, is a real one.
Dims window_sizes(const graph::Window& window, const Dims& input, const Dims& output) {
  const Dims unit = {1, 1, 0, 1, 1, 1};
  Dims sizes;
  for (std::size_t axis = 0; axis < window.axes.size(); ++axis) {
    const auto& [taps, stride, dilation] = window.axes[axis];
    const Dims members = {input[axis + 1],
                          output[axis + 1],
                          window.before[axis],
                          taps,
                          output[axis + 1] == 1 ? 1 : stride,
                          taps == 1 ? 1 : dilation};
    if (members != unit) sizes.insert(sizes.end(), members.begin(), members.end());
  }
  while (sizes.size() < graph::Window::kMaxAxes * unit.size()) {
    sizes.insert(sizes.begin(), unit.begin(), unit.end());
  }
  return sizes;
}

}  // namespace

Task& add_window_task(TaskBuilder& builder, Value node, const graph::Window& window,
                      const graph::Values& beside) {
  const Dims input = builder.shape_of(node->input()), output = builder.shape_of(node);
  const Dims rows = merge_axes(output, 0, output.size() - 1);
  const View pixels = builder.rows(node->input(), merge_axes(input, 0, input.size() - 1));
  std::vector<View> operands{pixels.repeated(0, Dims{1})};
  for (const Value other : beside) operands.push_back(builder.rows(other, rows));
  operands.push_back(builder.result(node, rows));
  Task& task = builder.add(node, 1, std::move(operands));
  for (const Dim& size : window_sizes(window, input, output)) task.sizes.push_back(builder.simplify(size));
  return task;
}

}  // namespace kaon::plan
