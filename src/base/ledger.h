// The statistics behind a Profile. Whatever runs the steps times them itself, and reports once for each run:
//
//   const std::size_t first = ledger.add_steps({{.operation = "Dense", .nodes = {{"Gemm", "layer"}}}});
//   ledger.add_run(first, samples);
//   ledger.add_call(start, read_ticks());
#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "base/ticks.h"
#include "kaon/profile.h"

namespace kaon {

// Any thread may call any method.
class Ledger {
 public:
  // One step in one run, over all its tiles and threads.
  struct Sample {
    Ticks ticks = 0;
    Work work{};
  };

  struct Interval {
    static constexpr std::size_t kWholeCall = SIZE_MAX;

    std::size_t step;
    int thread;
    Ticks start;
    Ticks end;
  };

  explicit Ledger(std::size_t most_spans = 0) : most_spans_(most_spans), room_for_spans_(most_spans) {}

  // Returns the number of the first. The steps get their numbers here, and their groups count from the first.
  std::size_t add_steps(std::vector<StepInfo> steps);

  // A sample for each step from `first_step` on.
  void add_run(std::size_t first_step, std::span<const Sample> samples);
  void add_call(Ticks start, Ticks end);

  // The timeline keeps the first spans that it is given.
  std::size_t room_for_spans() const { return room_for_spans_.load(std::memory_order_relaxed); }
  void add_spans(std::span<const Interval> spans);
  // The calling thread's number in a timeline.
  static int this_thread();

  // The plan that needs most is kept.
  void offer_memory(MemoryPlan memory);
  bool would_keep_memory(std::size_t bytes) const { return bytes > memory_bytes_; }

  Profile read() const;
  void reset();

 private:
  struct Totals {
    std::uint64_t calls = 0;
    double ticks = 0;
    double squares = 0;
    Work work;

    void add(const Sample& sample);
    Timing timing() const;
  };

  std::vector<Span> timeline() const;

  const std::size_t most_spans_;
  std::atomic<std::size_t> room_for_spans_;
  std::atomic<std::size_t> memory_bytes_{0};
  mutable std::mutex mutex_;
  std::vector<StepInfo> steps_;
  std::vector<Totals> totals_;
  Totals calls_;
  std::vector<Interval> spans_;
  MemoryPlan memory_;
};

}  // namespace kaon
