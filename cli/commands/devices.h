#pragma once

#include "support/console.h"
#include "support/failure.h"

namespace kaon::cli {

struct DevicesOptions {};

// `kaon devices`: what --device may name on this machine.
ExitCode devices(const DevicesOptions& options, Console& console);

}  // namespace kaon::cli
