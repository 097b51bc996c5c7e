#include "codegen/text.h"

#include <algorithm>

namespace kaon::codegen {
namespace {

// Keywords, the lower-case macros of common systems, and the names that generated code uses itself.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t"
    " class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue"
    " contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false"
    " float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or"
    " or_eq private protected public register reinterpret_cast requires return short signed sizeof static"
    " static_assert static_cast struct switch template this thread_local throw true try typedef typeid"
    " typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " errno linux math_errhandling sched_priority stderr stdin stdout unix"
    " call kaon main r std workspace ";

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

std::string quote(std::string_view bytes) {
  std::string literal = "\"";
  for (const char c : bytes) {
    const auto code = static_cast<unsigned char>(c);
    // Two question marks may start a trigraph, and a slash and a star a comment within a comment.
    if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?')) {
      literal += {'\\', c};
    } else if (code >= ' ' && code <= '~' && c != '*') {
      literal += c;
    } else {
      literal += '\\';
      for (const unsigned shift : {6U, 3U, 0U}) literal += static_cast<char>('0' + ((code >> shift) & 7U));
    }
  }
  return literal + '"';
}

bool is_free_identifier(std::string_view name) {
  return !name.empty() && is_letter(name[0]) && name.back() != '_' &&
         std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; }) &&
         name.find("__") == std::string_view::npos &&
         kReserved.find(" " + std::string(name) + " ") == std::string_view::npos;
}

std::string Identifiers::add(std::string_view name, std::string_view fallback) {
  constexpr std::size_t kLongest = 64;
  std::string stem;
  for (const char c : name.substr(0, kLongest)) {
    if (is_letter(c) || is_digit(c)) {
      stem += static_cast<char>(c | 0x20);
    } else if (!stem.empty() && stem.back() != '_') {
      stem += '_';
    }
  }
  if (stem.ends_with('_')) stem.pop_back();
  if (!is_free_identifier(stem)) stem = std::string(fallback) + (stem.empty() ? "" : "_") + stem;
  std::string identifier = stem;
  for (int copy = 2; !taken_.insert(identifier).second; ++copy)
    identifier = stem + "_" + std::to_string(copy);
  return identifier;
}

}  // namespace kaon::codegen
