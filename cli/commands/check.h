#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "commands/model.h"
#include "support/failure.h"

namespace kaon::cli {

struct CheckOptions {
  std::vector<std::filesystem::path> cases;
  // Without one, each model's precision decides.
  std::optional<double> tolerance;
  bool any_order = false;
  ModelOptions common;
};

// `kaon check`: compares outputs with those stored in test cases. The first error decides the exit code.
ExitCode check(const CheckOptions& options, Console& console);

}  // namespace kaon::cli
