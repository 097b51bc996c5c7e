// Winograd's transforms along one axis. Each works on lines of adjacent elements, so that two calls transform
// two axes.
#pragma once

#include "kernels/dispatch.h"
#include "kernels/window.h"
#include "kernels/winograd_points.h"

namespace kaon::kernels {

// Line i of set s starts at data + s * set_step + i * step.
template <class T>
struct Lines {
  T* data = nullptr;
  std::int64_t step = 0;
  std::int64_t set_step = 0;
};

// From inputs to points. Inputs outside `given` are zero, and the source starts with the first of the others.
struct ToPoints {
  Lines<const float> source;
  Span given;
  Lines<float> target;
  std::int64_t sets;
  std::int64_t length;
};

// From points to the first `wanted` of `outputs`.
struct FromPoints {
  Lines<const float> source;
  std::int64_t outputs;
  std::int64_t wanted;
  Lines<float> target;
  std::int64_t sets;
  std::int64_t length;
  // These finish a result, and are skipped without a bias. It has `length` elements.
  const float* bias = nullptr;
  Lines<const float> addend{};  // may be null
  bool rectify = false;
};

// By half the number of points.
struct WinogradKernels {
  std::array<void (*)(const ToPoints&), kMaxPoints / 2 + 1> to_points;
  std::array<void (*)(const FromPoints&), kMaxPoints / 2 + 1> from_points;
};

KAON_DISPATCH(WinogradKernels, winograd_kernels)

}  // namespace kaon::kernels
