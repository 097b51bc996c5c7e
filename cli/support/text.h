#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kaon::cli {

// Writes as \xNN every byte that is not UTF-8, or that would steer a terminal.
std::string printable(std::string_view text);

// "'a', 'b'", or "none".
std::string quoted_list(std::span<const std::string> names);
// "1 case", "2 cases"
std::string counted(std::size_t count, std::string_view noun);
// Three significant digits and a unit: "1.25 ms", "310 MB".
std::string format_seconds(double seconds);
std::string format_bytes(std::size_t bytes);

// Rows of cells as lines of aligned columns.
using Row = std::vector<std::string>;
std::vector<std::string> align_columns(std::span<const Row> rows);

// The whole of `text` as a number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

// The 3 of "input_3", given the prefix "input_".
std::optional<std::size_t> number_after(std::string_view prefix, std::string_view text);

}  // namespace kaon::cli
