#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "commands/model.h"
#include "data/call_inputs.h"
#include "support/failure.h"

namespace kaon::cli {

struct RunOptions {
  std::filesystem::path model;
  InputOptions inputs;
  std::vector<std::string> outputs;
  std::string folder_format = "npy";
  ModelOptions common;
};

// `kaon run`: one call of a model.
ExitCode run(const RunOptions& options, Console& console);

}  // namespace kaon::cli
