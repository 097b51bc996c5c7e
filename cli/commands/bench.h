#pragma once

#include <filesystem>
#include <vector>

#include "commands/model.h"
#include "commands/passes.h"
#include "support/failure.h"

namespace kaon::cli {

struct BenchOptions {
  std::vector<std::filesystem::path> cases;
  Duration duration;
  bool json = false;
  bool resident = false;
  ModelOptions common;
};

// `kaon bench`: times passes through the data sets of test cases. The first error decides the exit code.
ExitCode bench(const BenchOptions& options, Console& console);

}  // namespace kaon::cli
