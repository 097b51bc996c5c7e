#include "kaon/data_type.h"

#include <bit>

namespace kaon {
namespace {

constexpr std::uint32_t kSign = 0x8000'0000;
constexpr std::uint32_t kInfinity = 0x7F80'0000;
constexpr std::uint32_t kQuiet = 0x0040'0000;

// A float has 13 more fraction bits than a float16, and an exponent bias larger by 112.
constexpr int kExtraBits = 13;
constexpr std::uint32_t kRebias = 112U << 23;

// Drops the lowest `count` bits, rounding to nearest even. A carry moves into the exponent, as it should.
constexpr std::uint32_t round_off(std::uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

// NaNs become quiet and keep the top of their payload, as in the conversion instructions.
std::uint32_t float16_magnitude(std::uint32_t bits) {
  if (bits > kInfinity) return ((bits | kQuiet) >> kExtraBits) & 0x7FFF;
  const auto value = std::bit_cast<float>(bits);
  if (value >= 0x1p16F) return 0x7C00;
  if (value >= 0x1p-14F) return round_off(bits - kRebias, kExtraBits);
  if (value < 0x1p-25F) return 0;
  return round_off((bits & 0x7F'FFFF) | 0x80'0000, 126 - static_cast<int>(bits >> 23));
}

}  // namespace

Float16::Float16(float value) {
  const auto wide = std::bit_cast<std::uint32_t>(value);
  bits = static_cast<std::uint16_t>((wide & kSign) >> 16 | float16_magnitude(wide & ~kSign));
}

Float16::operator float() const {
  const std::uint32_t magnitude = bits & 0x7FFFU;
  std::uint32_t wide = (magnitude << kExtraBits) + kRebias;
  if (magnitude < 0x400) wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  if (magnitude >= 0x7C00) wide |= kInfinity;
  if (magnitude > 0x7C00) wide |= kQuiet;
  return std::bit_cast<float>(wide | (bits & 0x8000U) << 16);
}

BFloat16::BFloat16(float value) {
  const auto wide = std::bit_cast<std::uint32_t>(value);
  bits =
      static_cast<std::uint16_t>((wide & ~kSign) > kInfinity ? (wide | kQuiet) >> 16 : round_off(wide, 16));
}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

std::string_view name_of(DataType type) {
  switch (type) {
    case DataType::Float32: return "float32";
    case DataType::Float64: return "float64";
    case DataType::Float16: return "float16";
    case DataType::BFloat16: return "bfloat16";
    case DataType::String: return "string";
    case DataType::Bool: return "bool";
    case DataType::Int8: return "int8";
    case DataType::Int16: return "int16";
    case DataType::Int32: return "int32";
    case DataType::Int64: return "int64";
    case DataType::UInt8: return "uint8";
    case DataType::UInt16: return "uint16";
    case DataType::UInt32: return "uint32";
    case DataType::UInt64: return "uint64";
  }
  return "unknown";
}

}  // namespace kaon
