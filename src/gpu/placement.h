#pragma once

#include "kaon/device.h"

namespace kaon::gpu {

// Counts operations on the CPU if they have a reason, and otherwise on the GPU. The commonest stay first.
void add_operations(Placement& placement, const Placement::Operations& operations);

// Of two programs, with a wait between them.
Placement one_after_another(Placement first, const Placement& second);

}  // namespace kaon::gpu
