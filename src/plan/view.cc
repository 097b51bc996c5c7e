#include "plan/view.h"

#include <algorithm>

namespace kaon::plan {
namespace {

// Axes that step through memory as one.
struct Run {
  Dim size;
  Dim stride;
};

using Runs = SmallVector<Run, 2>;

// Innermost first.
Runs runs_of(const View& view) {
  Runs runs;
  Dim continuing_stride;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    if (view.shape[axis] == 1) continue;
    if (!runs.empty() && view.strides[axis] == continuing_stride) {
      runs.back().size = runs.back().size * view.shape[axis];
    } else {
      runs.push_back({view.shape[axis], view.strides[axis]});
    }
    continuing_stride = view.strides[axis] * view.shape[axis];
  }
  return runs;
}

}  // namespace

View View::dense(int buffer, Dims shape) {
  Dims strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return {buffer, 0, std::move(shape), std::move(strides)};
}

int View::last_symbol() const {
  int last = offset.last_symbol();
  for (int axis = 0; axis < rank(); ++axis) {
    last = std::max({last, shape[axis].last_symbol(), strides[axis].last_symbol()});
  }
  return last;
}

bool View::is_dense() const {
  const Runs runs = runs_of(*this);
  return runs.empty() || (runs.size() == 1 && runs[0].stride == 1);
}

bool View::same_elements(const View& other) const {
  if (buffer != other.buffer || offset != other.offset || shape != other.shape) return false;
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != other.strides[axis]) return false;
  }
  return true;
}

std::optional<View> View::reshaped(const Dims& new_shape) const {
  if (new_shape == shape) return *this;
  if (std::ranges::find(shape, Dim(0)) != shape.end()) return dense(buffer, new_shape);
  Runs runs = runs_of(*this);
  if (runs.empty()) runs.push_back({1, 1});
  View result{buffer, offset, new_shape, Dims(new_shape.size())};
  std::size_t run = 0;
  Dim covered = 1, stride = runs[0].stride;
  for (int axis = result.rank() - 1; axis >= 0; --axis) {
    if (run + 1 < runs.size() && covered == runs[run].size) {
      covered = 1;
      stride = runs[++run].stride;
    }
    result.strides[axis] = stride;
    stride = stride * new_shape[axis];
    covered = covered * new_shape[axis];
  }
  // The outermost run takes whatever is left, since the element counts are equal.
  return run + 1 == runs.size() ? std::optional(result) : std::nullopt;
}

View View::transposed(const std::vector<int>& order) const {
  View result{buffer, offset, {}, {}};
  for (const int axis : order) {
    result.shape.push_back(shape[axis]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

View View::sliced(int axis, const Dim& start, const Dim& count, std::int64_t step) const {
  View result = *this;
  result.offset = offset + start * strides[axis];
  result.shape[axis] = count;
  // No axis is long enough for a second step this large, and the product could overflow.
  if (count != 1 && step < graph::kMaxAxisSize && step > -graph::kMaxAxisSize) {
    result.strides[axis] = strides[axis] * step;
  }
  return result;
}

View View::broadcast(const Dims& new_shape) const {
  View result{buffer, offset, new_shape, strides};
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != new_shape[axis]) result.strides[axis] = strides[axis] * graph::less(1, shape[axis]);
  }
  return result;
}

View View::repeated(int axis, std::span<const Dim> sizes) const {
  View result = *this;
  result.shape.insert(result.shape.begin() + axis, sizes.begin(), sizes.end());
  result.strides.insert(result.strides.begin() + axis, sizes.size(), 0);
  return result;
}

}  // namespace kaon::plan
