// Running totals, taken in order.
#pragma once

#include <cstdint>

#include "base/cumulation.h"
#include "kaon/data_type.h"
#include "kernels/matrix.h"

namespace kaon::kernels {

// Row i of the result is the total of rows 0 to i of `x`. `type` is neither bool nor a 16-bit float.
void cumulate(Cumulation kind, DataType type, Rows<const void> x, Rows<void> result, std::int64_t rows,
              std::int64_t columns);

}  // namespace kaon::kernels
