#pragma once

#include "kaon/tensor.h"
#include "support/text.h"

namespace kaon::cli {

// Four cells: the type, the shape, the range with a count of any NaN, and the first values.
Row summarise(const TensorView& tensor);

}  // namespace kaon::cli
