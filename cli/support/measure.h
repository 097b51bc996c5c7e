#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace kaon::cli {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// The most memory that this process has had resident, where the system tells.
std::optional<std::size_t> peak_memory();

}  // namespace kaon::cli
