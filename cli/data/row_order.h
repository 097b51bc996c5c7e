// Detectors list their findings by score, so near ties may come in either order.
#pragma once

#include <span>
#include <vector>

#include "kaon/tensor.h"

namespace kaon::cli {

// Copies of `actual`, with their rows in the order that comes nearest to `expected`. Row i of the first
// output and of all others that have as many rows is one record, and moves as one.
std::vector<Tensor> with_rows_matched(std::span<const TensorView> actual, std::span<const Tensor> expected);

}  // namespace kaon::cli
