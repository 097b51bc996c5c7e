// Times the steps of one Execution, and reports to the session's ledger once for each run.
#pragma once

#include <utility>
#include <vector>

#include "base/ledger.h"
#include "plan/plan.h"

namespace kaon::cpu {

// One worker's. A step begins where the one before it ended, so each costs one reading of the clock.
class alignas(64) StepTimer {
 public:
  void start() { last_ = read_ticks(); }
  // `step` counts within the plan.
  void lap(std::size_t step) {
    const Ticks now = read_ticks();
    ticks_[step] += now - last_ - std::exchange(in_bodies_, 0);
    if (spans_.size() < room_) spans_.push_back({step, Ledger::this_thread(), last_, now});
    last_ = now;
  }

 private:
  friend class Meter;

  Ticks last_ = 0;
  Ticks in_bodies_ = 0;  // since the last lap
  std::vector<Ticks> ticks_;
  std::size_t room_ = 0;
  std::vector<Ledger::Interval> spans_;
};

class Meter {
 public:
  // `outer` times the If or the Loop of which `plan` is a body, if it is one.
  Meter(const plan::Plan& plan, int workers, Ledger& ledger, Meter* outer);

  Ledger& ledger() const { return ledger_; }
  StepTimer& timer(std::size_t worker) { return timers_[worker]; }

  void begin_run();
  // A run that fails does not get here, and is forgotten.
  void end_run(const std::int64_t* registers, bool sizes_changed);

 private:
  const plan::Plan& plan_;
  Ledger& ledger_;
  Meter* outer_;
  std::vector<const plan::Step*> steps_;
  std::vector<StepTimer> timers_;
  std::vector<Ledger::Sample> samples_;
  bool knows_work_ = false;
  bool running_ = false;
  Ticks start_ = 0;
};

}  // namespace kaon::cpu
