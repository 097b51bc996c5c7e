#pragma once

#include "onnx/lower/common.h"

namespace kaon::onnx {

// The codes of so many bits in each byte, along a new last axis, the lowest first.
Value bit_fields(Builder& b, Value bytes, std::int64_t bits);

// The same bits as a type of the same size.
Value reinterpreted(Builder& b, Value x, DataType type);

}  // namespace kaon::onnx
