#include "cpu/meter.h"

#include <algorithm>

#include "plan/survey.h"

namespace kaon::cpu {

Meter::Meter(const plan::Plan& plan, int workers, Ledger& ledger, Meter* outer)
    : plan_(plan),
      ledger_(ledger),
      outer_(outer),
      steps_(steps_of(plan)),
      timers_(workers),
      samples_(steps_.size()) {}

void Meter::begin_run() {
  if (outer_ != nullptr) start_ = read_ticks();
  // A run that failed may have changed the sizes.
  if (std::exchange(running_, true)) knows_work_ = false;
  for (StepTimer& timer : timers_) {
    timer.ticks_.assign(steps_.size(), 0);
    timer.in_bodies_ = 0;
    timer.room_ = ledger_.room_for_spans();
    timer.spans_.clear();
  }
}

void Meter::end_run(const std::int64_t* registers, bool sizes_changed) {
  running_ = false;
  const bool work_holds = std::exchange(knows_work_, true) && !sizes_changed;
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    Ledger::Sample& sample = samples_[step];
    if (!work_holds) sample.work = work_of(*steps_[step], registers);
    sample.ticks = 0;
    for (const StepTimer& timer : timers_) sample.ticks += timer.ticks_[step];
  }
  const std::size_t first_step = steps_.empty() ? 0 : steps_.front()->number;
  ledger_.add_run(first_step, samples_);
  for (StepTimer& timer : timers_) {
    for (Ledger::Interval& span : timer.spans_) span.step += first_step;
    if (!timer.spans_.empty()) ledger_.add_spans(timer.spans_);
  }
  if (outer_ != nullptr) {
    // An If or a Loop has one row, so the first worker runs it.
    outer_->timer(0).in_bodies_ += read_ticks() - start_;
  } else if (ledger_.would_keep_memory(planned_bytes(plan_, registers))) {
    ledger_.offer_memory(memory_of(plan_, registers));
  }
}

}  // namespace kaon::cpu
