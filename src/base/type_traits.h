#pragma once

#include "kaon/data_type.h"

namespace kaon {

// The 16-bit floats are storage formats: arithmetic on them is done in float32.
constexpr bool is_half(DataType type) { return type == DataType::Float16 || type == DataType::BFloat16; }

constexpr bool is_floating(DataType type) {
  return type == DataType::Float32 || type == DataType::Float64 || is_half(type);
}

constexpr bool is_integer(DataType type) {
  return !is_floating(type) && type != DataType::Bool && type != DataType::String;
}

}  // namespace kaon
