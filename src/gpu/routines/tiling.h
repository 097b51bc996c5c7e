// How a product is cut into tiles, for product.kernel.
#pragma once

#include <optional>
#include <vector>

#include "gpu/driver.h"

namespace kaon::gpu {

struct Tiling {
  int rows;
  int columns;
  // What one thread holds, or one subgroup of the matrix units.
  int part_rows;
  int part_columns;
  int step_chunks;  // of the depth, from one barrier to the next
  int slices = 1;
  int resident_groups = 1;
  int threads = 0;

  // Of 16 bytes.
  int shared_chunks() const;
  std::int64_t groups(std::int64_t products, std::int64_t m, std::int64_t n) const;
};

// From the largest to the smallest, for products of n columns and this many chunks of depth, where those are
// known. `units` is null for arithmetic in 32 bits.
std::vector<Tiling> tilings_for(const Traits& traits, const MatrixUnits* units, std::optional<std::int64_t> n,
                                std::optional<std::int64_t> depth_chunks);

// The position of the one that should be quickest.
std::size_t best_tiling(const std::vector<Tiling>& tilings, const Traits& traits, std::int64_t products,
                        std::int64_t m, std::int64_t n);

}  // namespace kaon::gpu
