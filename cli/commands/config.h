// kaon config: where the installation that holds this command keeps its headers and libraries.
#pragma once

#include "support/console.h"
#include "support/failure.h"

namespace kaon::cli {

struct ConfigOptions {
  bool cflags = false;
  bool libs = false;
  bool kernels = false;
  bool prefix = false;
  bool ort_dir = false;
};

ExitCode config(const ConfigOptions& options, Console& console);

}  // namespace kaon::cli
