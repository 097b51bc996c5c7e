#pragma once

#include <cstddef>
#include <filesystem>

#include "commands/model.h"
#include "commands/passes.h"
#include "data/call_inputs.h"
#include "support/failure.h"

namespace kaon::cli {

struct ProfileOptions {
  std::filesystem::path target;
  InputOptions inputs;
  Duration duration;
  bool all = false;
  bool json = false;
  std::filesystem::path trace;
  std::filesystem::path html;
  ModelOptions common;
};

// `kaon profile`: the time of each step.
ExitCode profile(const ProfileOptions& options, Console& console);

}  // namespace kaon::cli
