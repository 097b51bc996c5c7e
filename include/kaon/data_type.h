#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "kaon/error.h"
#include "kaon/export.h"

namespace kaon {

// The values are those of ONNX's TensorProto.DataType.
enum class DataType : std::uint8_t {
  Float32 = 1,
  UInt8 = 2,
  Int8 = 3,
  UInt16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  String = 8,  // an element is a `const char*` to UTF-8 text that ends with a NUL
  Bool = 9,
  Float16 = 10,
  Float64 = 11,
  UInt32 = 12,
  UInt64 = 13,
  BFloat16 = 16,
};

// IEEE binary16. Conversion from float rounds to nearest, ties to even.
struct KAON_API Float16 {
  std::uint16_t bits = 0;

  Float16() = default;
  explicit Float16(float value);
  explicit operator float() const;
};

// The upper half of a float. Conversion from float rounds to nearest, ties to even.
struct KAON_API BFloat16 {
  std::uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(float value);
  explicit operator float() const;
};

// NumPy's name for the type: "float32", "int64", "bool".
KAON_API std::string_view name_of(DataType type);

// Bytes per element.
constexpr std::size_t size_of(DataType type) {
  using enum DataType;
  if (type == Bool || type == Int8 || type == UInt8) return 1;
  if (type == Float16 || type == BFloat16 || type == Int16 || type == UInt16) return 2;
  if (type == Float32 || type == Int32 || type == UInt32) return 4;
  return 8;
}

// The DataType of a C++ element type.
template <class Element>
constexpr DataType data_type_of() {
  using T = std::remove_cv_t<Element>;
  if constexpr (std::is_same_v<T, float>) {
    return DataType::Float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DataType::Float64;
  } else if constexpr (std::is_same_v<T, Float16>) {
    return DataType::Float16;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return DataType::BFloat16;
  } else if constexpr (std::is_same_v<T, bool>) {
    return DataType::Bool;
  } else if constexpr (std::is_same_v<T, const char*>) {
    return DataType::String;
  } else {
    static_assert(std::is_integral_v<T>, "not a tensor element type");
    constexpr bool kSigned = std::is_signed_v<T>;
    if (sizeof(T) == 1) return kSigned ? DataType::Int8 : DataType::UInt8;
    if (sizeof(T) == 2) return kSigned ? DataType::Int16 : DataType::UInt16;
    if (sizeof(T) == 4) return kSigned ? DataType::Int32 : DataType::UInt32;
    return kSigned ? DataType::Int64 : DataType::UInt64;
  }
}

// Calls `function(T{})` with the C++ element type T of `type`. Throws for strings.
template <class Function>
decltype(auto) visit_type(DataType type, Function&& function) {
  switch (type) {
    case DataType::Float64: return function(double{});
    case DataType::Float16: return function(Float16{});
    case DataType::BFloat16: return function(BFloat16{});
    case DataType::Bool: return function(bool{});
    case DataType::Int8: return function(std::int8_t{});
    case DataType::Int16: return function(std::int16_t{});
    case DataType::Int32: return function(std::int32_t{});
    case DataType::Int64: return function(std::int64_t{});
    case DataType::UInt8: return function(std::uint8_t{});
    case DataType::UInt16: return function(std::uint16_t{});
    case DataType::UInt32: return function(std::uint32_t{});
    case DataType::UInt64: return function(std::uint64_t{});
    case DataType::String: throw Error(ErrorCode::Unsupported, "numbers are expected, not strings");
    case DataType::Float32: break;
  }
  return function(float{});
}

}  // namespace kaon
