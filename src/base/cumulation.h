#pragma once

#include <cstdint>

namespace kaon {

// What a running total keeps. LogSumExp is for floats only.
enum class Cumulation : std::uint8_t { Sum, Product, LogSumExp };

}  // namespace kaon
