#pragma once

#include <filesystem>
#include <string>

#include "data/call_inputs.h"
#include "kaon/generate.h"
#include "support/console.h"
#include "support/failure.h"

namespace kaon::cli {

struct GenerateCommandOptions {
  std::filesystem::path target;
  InputOptions examples;  // each file is one call
  std::filesystem::path folder;
  std::string weights;  // "embedded", "file" or empty
  GenerateOptions code;
};

// `kaon generate`: writes a model as C++.
ExitCode generate(const GenerateCommandOptions& options, Console& console);

}  // namespace kaon::cli
