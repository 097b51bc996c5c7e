#pragma once

#include "onnx/operators.h"

namespace kaon::onnx {

// Whether the operator only moves strings, or reads their text. An element is the address of its text, so no
// other may see one.
bool takes_strings(const Operator& entry);

}  // namespace kaon::onnx
