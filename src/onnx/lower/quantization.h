// Every quantised operator is lowered as its float operator between `dequantize` and `quantize`. Products of
// such values then become integer products: see graph/integer_product.h.
#pragma once

#include "onnx/lower/common.h"

namespace kaon::onnx {

// Both broadcast to the codes. The zero may be null.
struct Quantization {
  Value scale;
  Value zero;
};

// Input `index`, which may be an initializer of fewer than 8 bits. Null if it is left out.
Value codes_input(const NodeContext& node, std::size_t index);
// A parameter for each block along an axis of `x`, as one for each element.
Value spread_blocks(Builder& b, Value parameters, Value x, int axis, std::int64_t block);

// Input `index`, which holds one number or a vector, laid along `axis` of a tensor of `rank` axes. An input
// that has more axes stays as it is, and one that is left out gives null.
Value parameter_along(const NodeContext& node, std::size_t index, int axis, int rank);
// Inputs `scale` and `zero`, which hold one number each.
Quantization per_tensor(const NodeContext& node, std::size_t scale, std::size_t zero);

// codes - zero, in `type`.
Formula centered(const NodeContext& node, Value codes, Value zero, DataType type);
Formula dequantize(const NodeContext& node, Value codes, const Quantization& how);
// The codes have the type of the zero, or else `type`.
Value quantize(const NodeContext& node, Value x, const Quantization& how, DataType type);
// The one that spreads the elements of `x`, and 0, over uint8.
Quantization fit_quantization(Builder& b, Value x);

// Lowers the node as the operator `name` on other inputs, which may be null. Returns the first output, and
// sets the others.
Value lower_as(NodeContext& node, std::string_view name, const Values& inputs, int version = kLatestOpset);

}  // namespace kaon::onnx
