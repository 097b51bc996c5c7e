#pragma once

#include <cstdint>

#include "kaon/data_type.h"

namespace kaon::kernels {

// The positions of a dense matrix's rows in ascending lexicographic order. Equal rows keep their order, and
// NaN is the largest value. `type` is not a 16-bit float.
void sort_rows(DataType type, const void* matrix, std::int64_t rows, std::int64_t columns,
               std::int64_t* positions);

}  // namespace kaon::kernels
