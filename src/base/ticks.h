// The CPU's own counter, which is read in a few nanoseconds and runs at a constant rate.
#pragma once

#include <cstdint>

namespace kaon {

using Ticks = std::int64_t;

inline Ticks read_ticks() {
#ifdef __aarch64__
  Ticks ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return static_cast<Ticks>(__builtin_ia32_rdtsc());
#endif
}

// The first call takes two milliseconds.
double seconds_per_tick();

}  // namespace kaon
