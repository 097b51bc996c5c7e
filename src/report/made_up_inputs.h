// Shapes and values for a model's inputs, where the caller gives few or none.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kaon/inspect.h"

namespace kaon::report {

// An axis that neither the model nor `sizes` fixes has the size `open`. Throws on a name that the model
// lacks.
std::vector<Shape> shapes_of(const std::vector<TensorInfo>& inputs, InputSizes sizes, std::int64_t open = 1);

// The inputs of a few calls, the plainest first.
std::vector<std::vector<Tensor>> make_up_inputs(std::vector<TensorInfo> inputs,
                                                std::span<const std::size_t> unranked_inputs,
                                                const InputSizes& sizes);

}  // namespace kaon::report
