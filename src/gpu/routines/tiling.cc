#include "gpu/routines/tiling.h"

#include <algorithm>

namespace kaon::gpu {
namespace {

std::int64_t pieces(std::int64_t length, std::int64_t piece) { return (length + piece - 1) / piece; }

// The widest tile that wastes under a quarter of its work.
int columns_for(std::optional<std::int64_t> n, int widest) {
  int columns = widest;
  while (n && columns > 16 && 4 * *n <= 3 * pieces(*n, columns) * columns) columns /= 2;
  return columns;
}

// In 32 bits the largest tile has 64 sums and 32 operands in each thread's registers, and three groups fit on
// a unit.
std::vector<Tiling> for_arithmetic(std::optional<std::int64_t> n) {
  const int columns = columns_for(n, 64);
  std::vector<Tiling> tilings{{128, columns, columns == 16 ? 4 : 8, columns == 64 ? 8 : 4, 4, 1, 2}};
  if (columns == 64) tilings.push_back({64, 64, 4, 4, 4, 1, 2});
  tilings.push_back({16, std::min(columns, 32), 4, 4, 16, 8});
  return tilings;
}

// The largest tile reads 6 fragments from shared memory for 8 products of them. Two groups share a unit, so
// that one's barrier is hidden by the other's arithmetic.
std::vector<Tiling> for_matrix_units(std::optional<std::int64_t> n) {
  const int columns = columns_for(n, 128);
  std::vector<Tiling> tilings{{128, columns, std::max(columns / 2, 16), std::min(columns, 32), 4, 1, 2}};
  if (columns >= 64) tilings.push_back({64, 64, 32, 32, 8, 1, 2});
  tilings.push_back({32, std::min(columns, 32), 16, 16, 8});
  return tilings;
}

}  // namespace

int Tiling::shared_chunks() const {
  return std::max(2 * (rows + columns) * (step_chunks + 1), slices > 1 ? part_rows * threads : 0);
}

std::int64_t Tiling::groups(std::int64_t products, std::int64_t m, std::int64_t n) const {
  return products * pieces(m, rows) * pieces(n, columns);
}

std::vector<Tiling> tilings_for(const Traits& traits, const MatrixUnits* units, std::optional<std::int64_t> n,
                                std::optional<std::int64_t> depth_chunks) {
  constexpr int kLeastChunks = 2;
  std::vector<Tiling> tilings = units == nullptr ? for_arithmetic(n) : for_matrix_units(n);
  for (Tiling& tiling : tilings) {
    const int parts = tiling.rows / tiling.part_rows * (tiling.columns / tiling.part_columns);
    const int staging =
        units == nullptr || units->has_known_layout ? 0 : parts * units->fragment * units->fragment * 4;
    while (tiling.step_chunks > kLeastChunks &&
           (16 * tiling.shared_chunks() + staging > traits.shared_bytes ||
            2 * depth_chunks.value_or(INT32_MAX) <= tiling.step_chunks)) {
      tiling.step_chunks /= 2;
    }
    tiling.slices = std::min(tiling.slices, tiling.step_chunks);
    tiling.threads = parts * (units == nullptr ? tiling.slices : units->lanes);
  }
  // Subgroups of 64 would make a group too large.
  std::erase_if(tilings, [](const Tiling& tiling) { return tiling.threads > 256; });
  return tilings;
}

// The busiest unit decides. A tile costs its arithmetic, and the loads along its two edges.
std::size_t best_tiling(const std::vector<Tiling>& tilings, const Traits& traits, std::int64_t products,
                        std::int64_t m, std::int64_t n) {
  constexpr int kLoadCost = 48;
  const auto cost = [&](const Tiling& tiling) {
    return pieces(tiling.groups(products, m, n), traits.units) *
           (tiling.rows * tiling.columns + kLoadCost * (tiling.rows + tiling.columns));
  };
  return std::ranges::min_element(tilings, {}, cost) - tilings.begin();
}

}  // namespace kaon::gpu
