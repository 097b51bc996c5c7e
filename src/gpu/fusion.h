#pragma once

#include "gpu/settings.h"
#include "plan/arrangement.h"

namespace kaon::gpu {

// Makes a group of each kernel's tasks: one task or a chain of narrow layers, perhaps with a Map before it
// and a Map after it, whose values stay in registers. Stores in 16 bits what loses nothing more by it. Every
// Map has only batch axes afterwards.
std::vector<std::vector<plan::TaskGroup>> arrange(plan::TaskList& list, const Settings& settings);

}  // namespace kaon::gpu
