#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "commands/model.h"
#include "support/failure.h"

namespace kaon::cli {

struct InspectOptions {
  std::filesystem::path target;
  std::vector<std::string> sizes;   // AXIS=N
  std::vector<std::string> shapes;  // INPUT=2,3
  bool all = false;
  bool json = false;
  bool runs = true;  // on a GPU, to count the bytes that it copies
  // At most one stage is given, to show as text or for Graphviz.
  std::string graph;
  std::string dot;
  ModelOptions common;
};

// `kaon inspect`: what a model holds, and what becomes of it.
ExitCode inspect(const InspectOptions& options, Console& console);

}  // namespace kaon::cli
