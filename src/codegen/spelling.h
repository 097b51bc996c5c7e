// How numbers and types appear in C++.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kaon/data_type.h"

namespace kaon::codegen {

std::string spell_integer(std::int64_t value);
// "0x3f800000"
std::string spell_bits(std::uint64_t bits);
// The fewest digits that give the value back.
std::string shortest(float value);
std::string shortest(double value);
// "0.5F". Compiler flags can change a literal that is a double, or neither 0 nor a normal number.
std::optional<std::string> spell_float(float value);

// "Float32"
std::string spell_type(DataType type);
// "float"
std::string spell_element(DataType type);

}  // namespace kaon::codegen
