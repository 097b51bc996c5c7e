#include "commands/passes.h"

#include "support/measure.h"

namespace kaon::cli {

std::vector<double> time_passes(const std::function<void()>& run_calls, std::size_t calls,
                                const Duration& duration) {
  constexpr std::size_t kLeastPasses = 3;
  std::vector<double> times;
  const Stopwatch total;
  while (times.size() < duration.passes.value_or(kLeastPasses) ||
         (!duration.passes && total.seconds() < duration.seconds)) {
    const Stopwatch pass;
    run_calls();
    times.push_back(pass.seconds() / static_cast<double>(calls));
  }
  return times;
}

}  // namespace kaon::cli
