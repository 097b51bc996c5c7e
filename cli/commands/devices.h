#pragma once

#include <filesystem>

#include "commands/model.h"
#include "data/random_inputs.h"
#include "support/failure.h"

namespace kaon::cli {

struct DevicesOptions {};

// `kaon devices`: what --device may name on this machine.
ExitCode devices(const DevicesOptions& options, Console& console);

struct PlacementOptions {
  std::filesystem::path model;
  RandomOptions values;
  bool runs = true;
  ModelOptions common;
};

// What runs on the device and what on the CPU, and the bytes that a run on random inputs copies.
ExitCode report_placement(const PlacementOptions& options, Console& console);

}  // namespace kaon::cli
