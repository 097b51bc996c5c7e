// The positions of a row's best elements, best first. Ties go to the lower position; NaN is the largest
// value.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kaon/data_type.h"
#include "kernels/dispatch.h"

namespace kaon::kernels {

// Up to this length, comparing all pairs without a branch beats selecting and sorting.
inline constexpr std::int64_t kShortRow = 256;

struct TopKKernels {
  // Gives up if more than kShortRow elements are in the running, as with many ties.
  bool (*select)(const float* row, std::int64_t length, std::int64_t count, bool largest,
                 std::int64_t* positions);
};

KAON_DISPATCH(TopKKernels, top_k_kernels)

constexpr std::int64_t top_k_scratch_bytes(std::int64_t length) { return 16 * length; }

void top_k(const TopKKernels& kernels, DataType type, const void* row, std::int64_t length,
           std::int64_t count, bool largest, std::int64_t* positions, void* scratch);

}  // namespace kaon::kernels
