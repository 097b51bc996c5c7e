// Quantised values have one form, whichever operator they came from: (cast(codes) - zero) * scale, where the
// codes are int8 or uint8, and the zero or the scale may be left out. Views may lie on top.
#pragma once

#include "graph/builder.h"

namespace kaon::graph {

// What an op::Conv with this window gives, less its bias, as an IntegerProduct of `x`'s type: float32 or
// int32. The weights are [taps, channels / groups, n]. It is null unless both are quantised, with one zero
// and one scale for `x`, and constant ones for each column of the weights.
Value integer_product(Builder& b, Value x, Value weights, const Window& window, std::int64_t groups,
                      Dims shape);

}  // namespace kaon::graph
