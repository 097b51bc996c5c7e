#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "cpu/thread_pool.h"

namespace kaon::cpu {

// Lets tiles that run at once pass a step in the order of their rows. Tiles begin in that order too, so the
// one that is waited for is always running.
class Turns {
 public:
  explicit Turns(std::size_t steps) : rows_done_(steps) {}

  void reset(std::size_t steps) {
    for (std::size_t step = 0; step < steps; ++step) rows_done_[step].store(0, std::memory_order_relaxed);
    failed_row_ = INT64_MAX;
  }

  // False if the turn will never come.
  bool await(std::size_t step, std::int64_t first_row) const {
    for (Backoff backoff; rows_done_[step] != first_row; backoff.wait()) {
      if (follows_failure(first_row)) return false;
    }
    return true;
  }
  void pass(std::size_t step, std::int64_t end_row) { rows_done_[step] = end_row; }

  void fail_at(std::int64_t row) { failed_row_ = row; }
  bool follows_failure(std::int64_t row) const { return row > failed_row_; }

 private:
  std::vector<std::atomic<std::int64_t>> rows_done_;
  std::atomic<std::int64_t> failed_row_{INT64_MAX};
};

}  // namespace kaon::cpu
