#include "support/text.h"

#include <fmt/format.h>

namespace kaon::cli {

std::string quoted_list(std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names) list += fmt::format("{}'{}'", list.empty() ? "" : ", ", name);
  return list.empty() ? "none" : list;
}

std::optional<std::size_t> number_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  return parse_number<std::size_t>(text.substr(prefix.size()));
}

}  // namespace kaon::cli
