#include "kaon/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>

#include "base/unicode.h"

namespace kaon {
namespace {

// Control characters, and those that break lines or reorder text.
bool steers_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

// The bytes in the first character of `text`; 0 if it is malformed or not printable.
std::size_t printable_length(std::string_view text) {
  const Character character = first_character(text);
  return steers_terminal(character.code) ? 0 : character.length;
}

std::size_t character_count(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

// Each unit is a thousand times the one before it.
std::string with_unit(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return format_figure(value).append(" ").append(*unit);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) {
      constexpr std::string_view kDigits = "0123456789abcdef";
      const auto byte = static_cast<unsigned char>(text[0]);
      result += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    }
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string shortened(std::string_view text, std::size_t most) {
  std::size_t end = 0;
  for (; most > 0 && end < text.size(); --most)
    end += std::max<std::size_t>(first_character(text.substr(end)).length, 1);
  return std::string(text.substr(0, end)).append(end < text.size() ? "..." : "");
}

std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string format_figure(double value) {
  std::array<char, 320> digits{};  // the largest double has 309
  const bool whole = value >= 999.5;
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), value,
                        whole ? std::chars_format::fixed : std::chars_format::general, whole ? 0 : 3)
              .ptr};
}

std::string format_seconds(double seconds) { return with_unit(seconds * 1e9, {"ns", "us", "ms", "s"}); }

std::string format_bytes(std::size_t bytes) {
  return with_unit(static_cast<double>(bytes), {"B", "kB", "MB", "GB"});
}

std::string format_flops(double flops) {
  return with_unit(flops, {"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"});
}

std::vector<std::string> align_columns(std::span<const Row> rows, std::size_t figures) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], character_count(printable(row[column])));
    }
  }
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      const std::string padding(widths[column] - character_count(cell), ' ');
      line.append(column < figures ? padding + cell : cell + padding).append("  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace kaon
