#pragma once

#include <cstdint>

#include "base/type_traits.h"

namespace kaon::onnx {

// Whether a value of TensorProto.DataType has a DataType.
bool is_supported_type(std::int64_t code);
// Throws, naming the type, if it has none.
DataType to_data_type(std::int64_t code);

// The type in which the core graph holds a value of an ONNX type.
constexpr DataType held_as(DataType type) { return is_half(type) ? DataType::Float32 : type; }

}  // namespace kaon::onnx
