// For the fronts whose options are text.
#pragma once

#include <charconv>
#include <string_view>

#include "base/fail.h"
#include "kaon/session.h"

namespace kaon {

template <class Number>
Number number_option(std::string_view key, std::string_view value) {
  Number number{};
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  if (error != std::errc() || end != value.end()) {
    invalid_argument("the option ", key, " is '", value, "', expected a number");
  }
  return number;
}

// `key` is the name of a member.
void set_option(SessionOptions& options, std::string_view key, std::string_view value);

}  // namespace kaon
