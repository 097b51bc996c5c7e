#pragma once

#include <memory>

#include "gpu/driver.h"
#include "kaon/session.h"

namespace kaon::gpu {

// The device that the options name, or null for the CPU.
std::shared_ptr<Device> choose_device(const SessionOptions& options, const Logger& log);

}  // namespace kaon::gpu
