#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "kaon/context.h"

namespace kaon {

// A thread, started on first use, that does jobs in order and reports how each ended. It finishes them all.
class Errands {
 public:
  Errands() = default;
  Errands(const Errands&) = delete;
  Errands& operator=(const Errands&) = delete;
  ~Errands();

  void add(std::function<void()> job, Completion done);

 private:
  void work() noexcept;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<std::function<void()>, Completion>> jobs_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace kaon
