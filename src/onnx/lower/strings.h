#pragma once

#include "onnx/lower/common.h"

namespace kaon::onnx {

// One of the two types is String.
Value cast_strings(const NodeContext& node, Value x, DataType type);

// Integers that compare as the strings do. Other types stay as they are.
Value ranked(Builder& b, Value x);
Value equal_strings(Builder& b, Value x, Value y);

}  // namespace kaon::onnx
