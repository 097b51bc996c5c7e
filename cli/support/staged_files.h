#pragma once

#include <array>
#include <csignal>

#include "base/staged_files.h"

namespace kaon::cli {

// While one of these exists, an interrupt is only noted. It ends the process afterwards. At most one exists
// at a time.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  ~DeferredInterrupts();

  static void throw_if_pending();

 private:
  // From a terminal, from a batch system, and from a log that nobody reads any more.
  static constexpr std::array kInterrupts{SIGINT,  SIGQUIT, SIGHUP,  SIGTERM, SIGUSR1,
                                          SIGUSR2, SIGALRM, SIGXCPU, SIGPIPE};

  std::array<void (*)(int), kInterrupts.size()> previous_handlers_{};
};

// An interrupt stops the writing, and ends the process once the temporaries are removed.
class StagedFiles : private DeferredInterrupts, public kaon::StagedFiles {
 public:
  StagedFiles() : kaon::StagedFiles(throw_if_pending) {}
};

}  // namespace kaon::cli
