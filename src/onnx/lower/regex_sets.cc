#include "onnx/lower/regex_sets.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/fail.h"
#include "base/unicode.h"

namespace kaon::onnx {
namespace {

using namespace std::string_view_literals;

constexpr std::uint32_t kAsciiEnd = 0x80, kUnicodeEnd = 0x110000;

struct NamedClass {
  std::string_view name;
  std::string_view negated;
  std::string_view ranges;  // the first and the last character of each
};

constexpr auto kClasses = std::to_array<NamedClass>({
    {"\\d", "\\D", "09"},
    {"\\s", "\\S", "\t\n\f\r  "},
    {"\\w", "\\W", "09AZ__az"},
    {"[:alnum:]", "[:^alnum:]", "09AZaz"},
    {"[:alpha:]", "[:^alpha:]", "AZaz"},
    {"[:ascii:]", "[:^ascii:]", "\0\x7f"sv},
    {"[:blank:]", "[:^blank:]", "\t\t  "},
    {"[:cntrl:]", "[:^cntrl:]", "\0\x1f\x7f\x7f"sv},
    {"[:digit:]", "[:^digit:]", "09"},
    {"[:graph:]", "[:^graph:]", "!~"},
    {"[:lower:]", "[:^lower:]", "az"},
    {"[:print:]", "[:^print:]", " ~"},
    {"[:punct:]", "[:^punct:]", "!/:@[`{~"},
    {"[:space:]", "[:^space:]", "\t\r  "},
    {"[:upper:]", "[:^upper:]", "AZ"},
    {"[:word:]", "[:^word:]", "09AZ__az"},
    {"[:xdigit:]", "[:^xdigit:]", "09AFaf"},
});

CodeRanges complement(CodeRanges ranges) {
  std::ranges::sort(ranges);
  CodeRanges gaps;
  std::uint32_t next = 0;
  for (const auto& [start, stop] : ranges) {
    if (start > next) gaps.emplace_back(next, start);
    next = std::max(next, stop);
  }
  if (next < kUnicodeEnd) gaps.emplace_back(next, kUnicodeEnd);
  return gaps;
}

void add_range(CodeRanges& ranges, std::uint32_t first, std::uint32_t last, bool ignores_case) {
  if (last < first || last >= kUnicodeEnd) invalid_model("the pattern has a bad range of characters");
  ranges.emplace_back(first, last + 1);
  if (!ignores_case) return;
  if (last >= kAsciiEnd) unsupported("a pattern can ignore only the case of ASCII");
  for (std::uint32_t code = first; code <= last; ++code) {
    if ((code | 0x20U) >= 'a' && (code | 0x20U) <= 'z') ranges.emplace_back(code ^ 0x20U, (code ^ 0x20U) + 1);
  }
}

std::uint32_t read_character(PatternReader& in) {
  if (!in.take("\\")) return in.character();
  std::optional<int> code;
  if (in.take("x{")) {
    code = in.number(16);
    if (!in.take("}")) code.reset();
  } else if (in.take("x")) {
    code = in.number(16, 2);
  } else if (const auto digits = in.rest.substr(0, 2);
             digits.starts_with('0') ||
             (digits.size() == 2 && digits.find_first_not_of("01234567") == std::string_view::npos)) {
    code = in.number(8, 3);
  } else {
    const std::uint32_t letter = in.character();
    const std::size_t control = "abtnvfr"sv.find(static_cast<char>(letter));
    if (letter == 'p' || letter == 'P' || letter == 'Q' || letter == 'C') {
      unsupported("the escape \\", static_cast<char>(letter), " in a pattern is not supported");
    }
    const bool is_alphanumeric =
        (letter >= '0' && letter <= '9') || ((letter | 0x20U) >= 'a' && (letter | 0x20U) <= 'z');
    if (letter < kAsciiEnd && !is_alphanumeric) return letter;
    if (letter < kAsciiEnd && letter != 'b' && control != std::string_view::npos) return '\a' + control;
  }
  if (!code) invalid_model("the pattern has an unknown escape");
  return *code;
}

void add_item(CodeRanges& ranges, PatternReader& in, bool ignores_case, bool is_in_brackets) {
  for (const auto& [name, negated, ends] : kClasses) {
    const bool is_negated = in.take(negated);
    if (!is_negated && !in.take(name)) continue;
    CodeRanges own;
    for (std::size_t i = 0; i < ends.size(); i += 2) add_range(own, ends[i], ends[i + 1], ignores_case);
    std::ranges::copy(is_negated ? complement(own) : own, std::back_inserter(ranges));
    return;
  }
  const std::uint32_t first = read_character(in);
  const bool is_range = is_in_brackets && !in.rest.starts_with("-]") && in.take("-");
  add_range(ranges, first, is_range ? read_character(in) : first, ignores_case);
}

}  // namespace

bool PatternReader::take(std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

std::uint32_t PatternReader::character() {
  if (rest.empty()) invalid_model("the pattern ends too early");
  const Character first = first_character(rest);
  if (first.length == 0) invalid_model("the pattern is not UTF-8");
  rest.remove_prefix(first.length);
  return first.code;
}

std::optional<int> PatternReader::number(int base, std::size_t most_digits) {
  unsigned value = 0;
  const std::string_view digits = rest.substr(0, most_digits);
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc()) return std::nullopt;
  rest.remove_prefix(end - rest.data());
  return static_cast<int>(value);
}

CodeRanges read_set(PatternReader& in, bool ignores_case, bool dot_takes_newline) {
  if (in.take(".")) return complement(dot_takes_newline ? CodeRanges() : CodeRanges{{'\n', '\n' + 1}});
  const bool is_in_brackets = in.take("["), is_negated = is_in_brackets && in.take("^");
  CodeRanges ranges;
  add_item(ranges, in, ignores_case, is_in_brackets);
  while (is_in_brackets && !in.take("]")) add_item(ranges, in, ignores_case, true);
  return is_negated ? complement(ranges) : complement(complement(ranges));
}

}  // namespace kaon::onnx
