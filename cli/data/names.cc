#include "data/names.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "support/failure.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

// File systems allow 255 bytes, and a counter and an extension are still to come.
constexpr std::size_t kMaxFileNameBytes = 200;
constexpr std::size_t kMaxEntryNameBytes = 4000;

std::string made_safe(const std::string& name, NameUse use) {
  const bool stays_inside = !name.starts_with('/') && name.find("..") == std::string::npos;
  const bool is_entry = use == NameUse::ArchiveEntry;
  // Cutting may split a character, so the text is made printable again.
  std::string safe = printable(printable(name).substr(0, is_entry ? kMaxEntryNameBytes : kMaxFileNameBytes));
  std::ranges::replace(safe, '\\', '_');
  if (!is_entry || !stays_inside) std::ranges::replace(safe, '/', '_');
  if (safe.empty() || (!is_entry && safe.starts_with('.'))) safe.insert(0, 1, '_');
  return safe;
}

// What makes two names the same one: some file systems ignore case.
std::string identity_of(std::string name, NameUse use) {
  if (use == NameUse::File) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  }
  return name;
}

}  // namespace

std::vector<std::string> names_of(std::span<const TensorInfo> tensors) {
  std::vector<std::string> names(tensors.size());
  std::ranges::transform(tensors, names.begin(), &TensorInfo::name);
  return names;
}

std::optional<std::size_t> index_of(std::span<const std::string> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<std::size_t>(found - names.begin());
}

std::optional<Assignment> match_assignment(std::span<const std::string> names, std::string_view text) {
  std::optional<Assignment> longest;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!text.starts_with(names[i] + '=')) continue;
    const std::string_view value = text.substr(names[i].size() + 1);
    if (!longest || value.size() < longest->value.size()) longest = Assignment{i, value};
  }
  return longest;
}

Assignment parse_assignment(std::span<const std::string> names, std::string_view text,
                            std::string_view kind) {
  if (const std::optional<Assignment> assignment = match_assignment(names, text)) {
    if (assignment->value.empty()) fail(ErrorCode::InvalidArgument, "nothing follows '{}'", text);
    return *assignment;
  }
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    fail(ErrorCode::InvalidArgument, "'{}' should be NAME=VALUE, with the name of an {} (the model has {})",
         text, kind, quoted_list(names));
  }
  fail(ErrorCode::InvalidArgument, "the model has no {} '{}' (it has {})", kind, text.substr(0, equals),
       quoted_list(names));
}

std::vector<std::string> safe_names(std::span<const std::string> names, NameUse use) {
  std::vector<std::string> safe(names.size());
  std::set<std::string> taken;
  std::map<std::string, int> clashes;
  // Names that need no change go first, so that a changed name never displaces one.
  for (const bool unchanged : {true, false}) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string base = made_safe(names[i], use);
      if ((base == names[i]) != unchanged) continue;
      safe[i] = base;
      while (!taken.insert(identity_of(safe[i], use)).second) {
        safe[i] = fmt::format("{}~{}", base, ++clashes[identity_of(base, use)] + 1);
      }
    }
  }
  return safe;
}

}  // namespace kaon::cli
