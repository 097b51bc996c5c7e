#include "support/staged_files.h"

#include <atomic>

#include "support/failure.h"

namespace kaon::cli {
namespace {

std::atomic<int> pending_interrupt = 0;

void defer_interrupt(int signal) { pending_interrupt = signal; }

}  // namespace

DeferredInterrupts::DeferredInterrupts() {
  for (std::size_t i = 0; i < kInterrupts.size(); ++i) {
    previous_handlers_[i] = std::signal(kInterrupts[i], defer_interrupt);
    if (previous_handlers_[i] == SIG_IGN) static_cast<void>(std::signal(kInterrupts[i], SIG_IGN));
  }
}

DeferredInterrupts::~DeferredInterrupts() {
  for (std::size_t i = 0; i < kInterrupts.size(); ++i) {
    static_cast<void>(std::signal(kInterrupts[i], previous_handlers_[i]));
  }
  if (const int signal = pending_interrupt.exchange(0)) static_cast<void>(std::raise(signal));
}

void DeferredInterrupts::throw_if_pending() {
  if (pending_interrupt != 0) fail(ErrorCode::Io, "interrupted");
}

}  // namespace kaon::cli
