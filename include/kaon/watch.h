// Stops runs that take too long, whichever context they use.
//
//   const kaon::Watch watch([&] { if (Clock::now() > deadline) throw Timeout(); });
//   session.run(inputs);
#pragma once

#include <functional>

#include "kaon/export.h"

namespace kaon {

// While it lives, the runs of its thread call `check` before each iteration of a Loop or a Scan. So does
// run_many, on all its threads, also before each event and while one waits for the others. What `check`
// throws ends the run. Of several watches on a thread, the newest counts.
class KAON_API Watch {
 public:
  explicit Watch(std::function<void()> check);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  // This thread's, or null.
  static const Watch* current();
  void check() const { check_(); }

 private:
  std::function<void()> check_;
  const Watch* outer_;
};

}  // namespace kaon
