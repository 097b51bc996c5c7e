#pragma once

#include "gpu/source.h"

namespace kaon::gpu {

inline constexpr int kElementThreads = 256;

// Completes a source that has its result and element(row, column). `is_light` if that is a few instructions.
Routine each_element(const RoutineContext& context, Source& source, bool is_light);

}  // namespace kaon::gpu
