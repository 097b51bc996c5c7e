#include "base/ticks.h"

#include <chrono>
#include <limits>

namespace kaon {
namespace {

using Clock = std::chrono::steady_clock;

struct Reading {
  Clock::time_point time;
  Ticks ticks = 0;
};

// The best of a few tries, since the thread may be interrupted between the two clocks.
Reading read_both() {
  Reading best;
  Ticks least_gap = std::numeric_limits<Ticks>::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Ticks before = read_ticks();
    const Clock::time_point time = Clock::now();
    const Ticks gap = read_ticks() - before;
    if (gap >= least_gap) continue;
    least_gap = gap;
    best = {time, before + gap / 2};
  }
  return best;
}

double measure_tick() {
  const Reading first = read_both();
  Reading last = first;
  while (last.time - first.time < std::chrono::milliseconds(2)) last = read_both();
  return std::chrono::duration<double>(last.time - first.time).count() /
         static_cast<double>(last.ticks - first.ticks);
}

}  // namespace

double seconds_per_tick() {
  static const double kSeconds = measure_tick();
  return kSeconds;
}

}  // namespace kaon
