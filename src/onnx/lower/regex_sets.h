// The parts of a regular expression that stand for one character.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace kaon::onnx {

struct PatternReader {
  std::string_view rest;

  bool take(std::string_view prefix);
  // Throws at the end.
  std::uint32_t character();
  std::optional<int> number(int base, std::size_t most_digits = 7);
};

// Where runs of codes start and stop.
using CodeRanges = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

// Reads a character, an escape, a dot or a class. The ranges are apart, and in rising order.
CodeRanges read_set(PatternReader& in, bool ignores_case, bool dot_takes_newline);

}  // namespace kaon::onnx
