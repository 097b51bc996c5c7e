// What the operators with a sliding window share. ONNX has channels first, and the core has them last.
//
//   const Value x = channels_last(b, node.input(0));
//   const Sliding sliding = read_sliding(node, b, positions_of(b, x), kernel_shape(node));
//   return channels_first(b, b.emit(op::Pool{*sliding.core_window(), ...}, {x}, type, sliding.shape(x, c)));
#pragma once

#include <optional>

#include "onnx/lower/common.h"

namespace kaon::onnx {

Value channels_last(Builder& b, Value x);
Value channels_first(Builder& b, Value x);

// A window as in graph::Window, with one entry for each axis of positions.
struct Sliding {
  Dims inputs;
  Dims outputs;
  Dims taps;
  Ints strides;
  Ints dilations;
  Dims before;
  Dims after;  // as the model gives it: `ceil_mode` may reach further

  int rank() const { return static_cast<int>(taps.size()); }
  Dim extent(int axis) const { return (taps[axis] - 1) * dilations[axis] + 1; }
  // Of the result on the images `x`, channels last.
  Dims shape(Value x, const Dim& channels) const;
  // Nothing if it has too many axes, or if its taps are not known at load.
  std::optional<graph::Window> core_window() const;
  // Whether each output has one tap, which is never on padding.
  bool is_pointwise() const;
};

// An attribute of `count` numbers, none below `least`, which is also their default.
Ints read_window_list(NodeContext& node, std::string_view name, std::size_t count, std::int64_t least);
// Checks and takes `taps`, `strides`, `dilations` and `pads`. The outputs are left out.
Sliding read_window_attributes(NodeContext& node, Builder& b, Dims inputs, Dims taps);
// The same, with `auto_pad` and `ceil_mode` applied, and the outputs.
Sliding read_sliding(NodeContext& node, Builder& b, Dims inputs, Dims taps);
// `kernel_shape`.
Dims kernel_shape(NodeContext& node);
// The positions' axes of a tensor that has channels last.
Dims positions_of(Builder& b, Value x);

// The pixels of `x` that a pointwise window lies on.
Value strided_pixels(Builder& b, Value x, const Sliding& sliding);
// Where each tap lies along one axis. It broadcasts to [outputs..., taps...].
Formula tap_positions(Builder& b, const Sliding& sliding, int axis);
// [outputs, taps]: the pixel of an image under each tap. Padding is the pixel after the last.
Value tap_pixels(Builder& b, const Sliding& sliding);
// [images, outputs, taps, channels]: what the window lies on, for any type. `padding` is a scalar.
Value unfolded(Builder& b, Value x, const Sliding& sliding, Value padding);

}  // namespace kaon::onnx
