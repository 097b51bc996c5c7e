#include "base/unicode.h"

#include <algorithm>
#include <array>
#include <bit>

#include "kaon/text.h"

namespace kaon {
namespace {

// By length in bytes.
constexpr std::array<std::uint32_t, 5> kLeastCode{0, 0, 0x80, 0x800, 0x10000};

bool is_valid(std::uint32_t code) { return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF); }

}  // namespace

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return {lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return {};
  std::uint32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xC0U) != 0x80U) return {};
    code = (code << 6U) | (byte & 0x3FU);
  }
  return code >= kLeastCode[length] && is_valid(code) ? Character{code, length} : Character{};
}

std::vector<std::uint32_t> from_utf8(std::string_view text) {
  std::vector<std::uint32_t> codes;
  while (!text.empty()) {
    const Character character = first_character(text);
    codes.push_back(character.code);
    text.remove_prefix(std::max<std::size_t>(character.length, 1));
  }
  return codes;
}

std::string to_utf8(std::span<const std::uint32_t> codes) {
  std::string text;
  for (std::uint32_t code : codes) {
    if (!is_valid(code)) code = Character().code;
    auto following = std::ranges::upper_bound(kLeastCode, code) - kLeastCode.begin() - 2;
    const std::uint32_t marker = following == 0 ? 0 : 0xFF80U >> following;
    text += static_cast<char>(marker | code >> (6 * following));
    while (following-- > 0) text += static_cast<char>(0x80U | (code >> (6 * following) & 0x3FU));
  }
  return text;
}

}  // namespace kaon
