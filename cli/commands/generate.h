#pragma once

#include <filesystem>
#include <string>

#include "kaon/generate.h"
#include "support/console.h"
#include "support/failure.h"

namespace kaon::cli {

struct GenerateCommandOptions {
  std::filesystem::path model;
  std::filesystem::path folder;
  std::string weights;  // "embedded", "file" or empty
  GenerateOptions code;
};

// `kaon generate`: writes a model as C++.
ExitCode generate(const GenerateCommandOptions& options, Console& console);

}  // namespace kaon::cli
