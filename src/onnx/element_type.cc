#include "onnx/element_type.h"

#include <array>
#include <string_view>

#include "base/fail.h"

namespace kaon::onnx {

bool is_supported_type(std::int64_t code) { return (code >= 1 && code <= 13) || code == 16; }

DataType to_data_type(std::int64_t code) {
  if (is_supported_type(code)) return static_cast<DataType>(code);
  if (code <= 0) invalid_model("the element type is undefined");

  constexpr std::int64_t kFirstNamed = 14;
  constexpr auto kNames = std::to_array<std::string_view>(
      {"complex64", "complex128", "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2",
       "float8e5m2fnuz", "uint4", "int4", "float4e2m1", "float8e8m0", "uint2", "int2", "float6e2m3",
       "float6e3m2"});
  if (code - kFirstNamed >= std::ssize(kNames)) unsupported("the element type ", code, " is not supported");
  unsupported("the element type ", kNames[code - kFirstNamed], " is not supported");
}

}  // namespace kaon::onnx
