// Times the steps of a run, bodies included, by the device's own clock. The times are known only once the
// launches have run, so the steps are noted first and reported at the end.
#pragma once

#include <vector>

#include "base/ledger.h"
#include "gpu/channel.h"
#include "plan/plan.h"

namespace kaon::gpu {

class Meter {
 public:
  Meter(Ledger& ledger, Channel& channel) : ledger_(ledger), channel_(channel) { channel.time_launches(); }

  void begin_run() { entries_.clear(); }
  // The launches from `first_launch` on are the work of `group`, which is reported as `step`.
  void add_launches(const plan::Group& group, const plan::Step& step, const std::int64_t* registers,
                    std::size_t first_launch);
  // A step that the CPU has run since `start`.
  void add_on_cpu(const plan::Step& step, const std::int64_t* registers, Ticks start);
  // After the channel's last wait.
  void end_run(const plan::Plan& plan, const std::int64_t* registers);

 private:
  struct Entry {
    Ledger::Interval span;
    Work work;
    std::size_t first_launch = 0;
    std::size_t end_launch = 0;
  };

  Ledger& ledger_;
  Channel& channel_;
  std::vector<Entry> entries_;
};

// A group is one kernel, so each of its steps gets the origins of all.
void share_origins(plan::Plan& plan);

}  // namespace kaon::gpu
