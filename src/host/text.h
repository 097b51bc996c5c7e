// The host operations on strings. One that makes strings has their text as its second result.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "host/results.h"
#include "kernels/regex.h"

namespace kaon::host {

struct ChangeCase {
  static constexpr std::string_view kName = "ChangeCase";
  bool to_upper;
};

// Of two tensors of one shape.
struct JoinTexts {
  static constexpr std::string_view kName = "JoinTexts";
};

// Whether the whole of each string matches.
struct MatchTexts {
  static constexpr std::string_view kName = "MatchTexts";
  kernels::Regex regex;
};

// This and the next have float64, int64 or uint64 numbers.
struct ParseNumbers {
  static constexpr std::string_view kName = "ParseNumbers";
  DataType type;
};

struct PrintNumbers {
  static constexpr std::string_view kName = "PrintNumbers";
};

// For each string of a vector, how many are less.
struct RankTexts {
  static constexpr std::string_view kName = "RankTexts";
};

// This and the next take strings [n] and one to pad with. They give parts [n, width], their text, and the
// number of each string's parts. Here a third input is the delimiter, which is empty for any white space.
struct SplitTexts {
  static constexpr std::string_view kName = "SplitTexts";
  std::int64_t most_splits;  // negative for no limit
};

struct Tokenize {
  static constexpr std::string_view kName = "Tokenize";
  std::vector<kernels::Regex> patterns;  // separators, which split in turn; or one for the tokens
  bool are_separators;
  std::int64_t least_characters;
  bool marks_ends;
};

void perform(const ChangeCase& op, Inputs inputs, OutputAllocator& results);
void perform(const JoinTexts& op, Inputs inputs, OutputAllocator& results);
void perform(const MatchTexts& op, Inputs inputs, OutputAllocator& results);
void perform(const ParseNumbers& op, Inputs inputs, OutputAllocator& results);
void perform(const PrintNumbers& op, Inputs inputs, OutputAllocator& results);
void perform(const RankTexts& op, Inputs inputs, OutputAllocator& results);
void perform(const SplitTexts& op, Inputs inputs, OutputAllocator& results);
void perform(const Tokenize& op, Inputs inputs, OutputAllocator& results);

}  // namespace kaon::host
