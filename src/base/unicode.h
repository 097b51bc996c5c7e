#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kaon {

struct Character {
  std::uint32_t code = 0xFFFD;  // the replacement character
  std::size_t length = 0;       // in bytes; 0 if they are not UTF-8
};

// `text` is not empty.
Character first_character(std::string_view text);

}  // namespace kaon
