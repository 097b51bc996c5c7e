#pragma once

#include "gpu/routine.h"

namespace kaon::gpu {

// The most outputs of a layer in a chain, and the most inputs of its first.
inline constexpr std::int64_t kWidestInChain = 128;
inline constexpr std::int64_t kDeepestInChain = 1024;

// A Dense and the earlier layers that are fused to it, as one kernel.
Routine make_chain(const RoutineContext& context);

}  // namespace kaon::gpu
