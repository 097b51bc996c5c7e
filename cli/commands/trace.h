#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "commands/model.h"
#include "data/call_inputs.h"
#include "support/failure.h"

namespace kaon::cli {

struct TraceOptions {
  std::filesystem::path target;
  InputOptions inputs;
  // How the reference differs: device=NAME, precision=NAME or isa=NAME; or just no-rewrite.
  std::vector<std::string> against;
  std::optional<double> tolerance;
  ModelOptions common;
};

// `kaon trace`: what each node computes, or where two runs part.
ExitCode trace(const TraceOptions& options, Console& console);

}  // namespace kaon::cli
