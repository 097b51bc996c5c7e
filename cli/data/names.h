// Finding a model's inputs and outputs by what users and files call them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kaon/session.h"

namespace kaon::cli {

std::vector<std::string> names_of(std::span<const TensorInfo> tensors);

std::optional<std::size_t> index_of(std::span<const std::string> names, std::string_view name);

struct Assignment {
  std::size_t index;  // of the name
  std::string_view value;
};

// Splits NAME=VALUE after the longest of `names` that fits, since both sides may hold '='.
std::optional<Assignment> match_assignment(std::span<const std::string> names, std::string_view text);
// The same, but throws if none fits. `kind` says what the names are: "input", "axis".
Assignment parse_assignment(std::span<const std::string> names, std::string_view text, std::string_view kind);

enum class NameUse { File, ArchiveEntry };

// Distinct names, as near to `names` as they can be, that are printable and lead out of no folder.
// An archive entry keeps harmless slashes.
std::vector<std::string> safe_names(std::span<const std::string> names, NameUse use);

}  // namespace kaon::cli
