#pragma once

#include "onnx/lower/window.h"

namespace kaon::onnx {

// `group`, checked against the channels of the input and of the result.
std::int64_t read_groups(NodeContext& node, Builder& b, const Dim& channels, const Dim& filters);

// [images, outputs, taps, channels] by ONNX's weights [filters, channels / groups, taps...] gives
// [images, outputs, filters].
Value multiply_taps(Builder& b, Value taps, Value weights, std::int64_t groups);

// Channels last. The weights are in ONNX's layout, and `bias` may be null.
Value convolve(Builder& b, Value x, const Sliding& sliding, Value weights, Value bias, std::int64_t groups);

}  // namespace kaon::onnx
