#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kaon::cli {

struct Character {
  std::uint32_t code = 0xFFFD;  // the replacement character
  std::size_t length = 0;       // in bytes; 0 if they are not UTF-8
};

// `text` is not empty.
Character first_character(std::string_view text);

// Both put the replacement character for what is not valid.
std::vector<std::uint32_t> from_utf8(std::string_view text);
std::string to_utf8(std::span<const std::uint32_t> codes);

}  // namespace kaon::cli
