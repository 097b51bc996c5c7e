// Calls into the engine that other threads can run beside, and that Ctrl-C can end.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <exception>

#include "kaon/watch.h"

namespace kaon::python {

namespace nb = nanobind;

// The base class of kaon.RunOptions.
struct RunOptions {
  std::atomic<bool> terminate = false;
};

void define_run_options(nb::module_& module);

// What may end one call early.
class Interruptions {
 public:
  // Needs the GIL. `run_options` may be None, or onnxruntime's.
  explicit Interruptions(nb::handle run_options);

  // From any thread, without the GIL. Throws Cancelled once the call is to end.
  void check();
  // Throws what a signal's handler raised, if any did.
  void rethrow() const;

 private:
  void handle_signals();

  const RunOptions* options_ = nullptr;
  std::atomic<bool> signalled_ = false;
  std::exception_ptr raised_;
};

// Calls `function` without the GIL.
template <class Function>
auto unlocked(const Function& function, nb::handle run_options = nb::none()) {
  Interruptions interruptions(run_options);
  const Watch watch([&interruptions] { interruptions.check(); });
  try {
    const nb::gil_scoped_release released;
    return function();
  } catch (const std::exception&) {
    interruptions.rethrow();
    throw;
  }
}

}  // namespace kaon::python
