#include "interruptions.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <string>

#include "kaon/error.h"

namespace kaon::python {
namespace {

[[noreturn]] void cancel() { throw Error(ErrorCode::Cancelled, "the run was cancelled"); }

// Taking the GIL may mean waiting for it, so it is rare, and only for the thread that handles signals.
bool is_time_for_signals() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kInterval{100};
  thread_local Clock::time_point due;
  const Clock::time_point now = Clock::now();
  if (now < due) return false;
  due = now + kInterval;
  return syscall(SYS_gettid) == getpid();  // glibc 2.28 has no gettid
}

}  // namespace

void define_run_options(nb::module_& module) {
  nb::class_<RunOptions>(module, "RunOptions")
      .def(nb::init<>())
      .def_prop_rw(
          "terminate", [](const RunOptions& self) { return self.terminate.load(); },
          [](RunOptions& self, bool terminate) { self.terminate = terminate; },
          "While True, runs with these options fail, and those in a Loop or a Scan stop.");
}

Interruptions::Interruptions(nb::handle run_options) {
  if (run_options.is_none()) return;
  if (nb::isinstance<RunOptions>(run_options)) {
    options_ = nb::cast<const RunOptions*>(run_options);
    if (options_->terminate) cancel();
  } else if (!nb::hasattr(run_options, "terminate")) {
    throw Error(ErrorCode::InvalidArgument,
                std::string("run_options must be a RunOptions, not ") + Py_TYPE(run_options.ptr())->tp_name);
  } else if (nb::bool_(run_options.attr("terminate"))) {
    cancel();
  }
}

void Interruptions::check() {
  if (!signalled_ && is_time_for_signals()) handle_signals();
  if (signalled_ || (options_ != nullptr && options_->terminate)) cancel();
}

void Interruptions::handle_signals() {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() == 0) return;
  raised_ = std::make_exception_ptr(nb::python_error());
  signalled_ = true;
}

void Interruptions::rethrow() const {
  if (raised_) std::rethrow_exception(raised_);
}

}  // namespace kaon::python
