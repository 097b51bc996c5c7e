#pragma once

#include <string>

#include "kaon/tensor.h"

namespace kaon {

// In type, shape and bits. Strings are compared by address.
bool are_identical(const TensorView& a, const TensorView& b);
// The first few numbers: "true", "[0, 2]".
std::string spell_values(const TensorView& tensor);

}  // namespace kaon
