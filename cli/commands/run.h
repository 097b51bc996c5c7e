#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "commands/model.h"
#include "data/random_inputs.h"
#include "support/failure.h"

namespace kaon::cli {

struct RunOptions {
  std::filesystem::path model;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string folder_format = "npy";
  // Whether inputs that no file gives are random even though some files are given.
  bool random = false;
  RandomOptions values;
  ModelOptions common;
};

// `kaon run`: one call of a model.
ExitCode run(const RunOptions& options, Console& console);

}  // namespace kaon::cli
