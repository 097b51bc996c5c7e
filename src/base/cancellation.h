#pragma once

#include "base/fail.h"
#include "kaon/watch.h"

namespace kaon {

// For a loop, before each iteration.
inline void stop_if_asked(bool context_is_cancelled) {
  if (context_is_cancelled) fail(ErrorCode::Cancelled, "the run was cancelled");
  if (const Watch* watch = Watch::current()) watch->check();
}

}  // namespace kaon
