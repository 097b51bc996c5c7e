// How names and text from a model appear in C++ without becoming code.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <type_traits>

namespace kaon::codegen {

// A string literal of printable ASCII, for any bytes. It is safe in a `//` comment too.
std::string quote(std::string_view bytes);

// Whether a namespace can have this name.
bool is_free_identifier(std::string_view name);

// Hands out distinct lower-case identifiers that resemble the names they are made from.
class Identifiers {
 public:
  // `fallback` starts one for a name that does not start with a letter.
  std::string add(std::string_view name, std::string_view fallback);

 private:
  std::set<std::string> taken_;
};

// "a, b, c"
template <class Range, class Spell>
  requires(!std::is_convertible_v<Spell, std::string_view>)
std::string join(const Range& items, const Spell& spell, std::string_view separator = ", ") {
  std::string list;
  std::string_view before;
  for (const auto& item : items) {
    list.append(before).append(spell(item));
    before = separator;
  }
  return list;
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  return join(items, [](const std::string& item) { return item; }, separator);
}

template <class Range, class Spell>
std::string braced(const Range& items, const Spell& spell) {
  return "{" + join(items, spell) + "}";
}

}  // namespace kaon::codegen
