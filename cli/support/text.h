#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kaon/text.h"

namespace kaon::cli {

// "'a', 'b'", or "none".
std::string quoted_list(std::span<const std::string> names);

// The whole of `text` as a number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

// The 3 of "input_3", given the prefix "input_".
std::optional<std::size_t> number_after(std::string_view prefix, std::string_view text);

}  // namespace kaon::cli
