#include "codegen/spelling.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "codegen/reflection.h"

namespace kaon::codegen {
namespace {

template <class Number>
std::string digits_of(Number value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

}  // namespace

std::string spell_integer(std::int64_t value) {
  return value == INT64_MIN ? "INT64_MIN" : std::to_string(value);
}

std::string spell_bits(std::uint64_t bits) { return text("0x", std::hex, bits); }

std::string shortest(float value) { return digits_of(value); }
std::string shortest(double value) { return digits_of(value); }

std::optional<std::string> spell_float(float value) {
  if (std::bit_cast<std::uint32_t>(value) != 0 && !std::isnormal(value)) return std::nullopt;
  const std::string digits = shortest(value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

std::string spell_type(DataType type) { return std::string(bare_name(type)); }

std::string spell_element(DataType type) {
  switch (type) {
    case DataType::Float32: return "float";
    case DataType::Float64: return "double";
    case DataType::Float16: return "kaon::Float16";
    case DataType::BFloat16: return "kaon::BFloat16";
    case DataType::Bool: return "bool";
    case DataType::String: return "const char*";
    default: return text("std::", type, "_t");
  }
}

}  // namespace kaon::codegen
