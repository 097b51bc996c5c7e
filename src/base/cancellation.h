#pragma once

#include "base/fail.h"
#include "kaon/watch.h"

namespace kaon {

// For a loop, before each iteration.
inline void stop_if_asked(bool context_is_cancelled) {
  if (context_is_cancelled) fail(ErrorCode::Cancelled, "the run was cancelled");
  if (const Watch* watch = Watch::current()) watch->check();
}

// For work that is left after a parallel_for, as when the host has cancelled it.
[[noreturn]] inline void report_skipped_tasks() {
  fail(ErrorCode::Cancelled, "the host's parallel_for returned without running its tasks");
}

}  // namespace kaon
