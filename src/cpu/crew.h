// The workers of one execution. They share out a group's tiles, which changes no bit of the result.
#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <vector>

#include "cpu/worker.h"
#include "kaon/parallel_for.h"

namespace kaon::cpu {

struct Threads {
  int count = 1;
  ParallelFor parallel_for{};
};

class Crew {
 public:
  Crew(const Executable& executable, Frame& frame, Threads threads);

  void reserve_tiles(std::size_t bytes);
  void time_with(Meter& meter);
  // `control` is the calling thread's.
  void run(const Executable::Group& group, FloatControl& control);

 private:
  // 1 unless more threads would pay.
  std::int64_t pieces_for(const Executable::Group& group, std::int64_t rows) const;
  void run_shared(const Executable::Group& group, std::int64_t rows, std::int64_t tile);
  void take_tiles(Worker& worker) noexcept;

  const Frame& frame_;
  Threads threads_;
  std::deque<Worker> workers_;
  // By step: its cycles for each row, unless those depend on the sizes of a call.
  std::vector<std::optional<double>> fixed_cycles_;

  // Of the group that is being shared.
  const Executable::Group* group_ = nullptr;
  std::int64_t rows_ = 0;
  std::int64_t tile_ = 0;
  std::atomic<std::int64_t> next_row_{0};
  Turns turns_;
  std::mutex error_mutex_;
  std::exception_ptr error_;
};

}  // namespace kaon::cpu
