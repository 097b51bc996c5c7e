#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace kaon::cli {

// How long to time, unless a number of passes is given.
struct Duration {
  double seconds = 1;
  std::optional<std::size_t> passes;
};

// A pass is one use of `run_calls`, which makes `calls` calls. Returns the seconds per call, for each pass.
std::vector<double> time_passes(const std::function<void()>& run_calls, std::size_t calls,
                                const Duration& duration);

}  // namespace kaon::cli
