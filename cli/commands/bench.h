#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "commands/model.h"
#include "support/failure.h"

namespace kaon::cli {

struct BenchOptions {
  std::vector<std::filesystem::path> cases;
  // How long to time each case, unless a number of passes is given.
  double seconds = 1;
  std::optional<std::size_t> passes;
  bool json = false;
  bool resident = false;
  ModelOptions common;
};

// `kaon bench`: times passes through the data sets of test cases. The first error decides the exit code.
ExitCode bench(const BenchOptions& options, Console& console);

}  // namespace kaon::cli
