#pragma once

#include <cstdint>

#include "kernels/matrix.h"

namespace kaon::cpu {

// The rows in each tile of a group on one thread. Tiles are of equal size, since a short last one would
// stream the weights for little work.
constexpr std::int64_t even_tile(std::int64_t rows, std::int64_t most, std::int64_t unit) {
  return most < rows ? kernels::round_up(kernels::even_part(rows, most), unit) : most;
}

}  // namespace kaon::cpu
