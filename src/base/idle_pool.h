#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

namespace kaon {

// The runners of a session that no call is using. Any number of threads may use it at once.
template <class Runner>
class IdlePool {
 public:
  // Calls `work` on an idle runner, or on a new one made from `arguments`. If it throws, the runner is
  // dropped, and with it any memory that a bad input made it take.
  template <class Work, class... Arguments>
  void lend(const Work& work, const Arguments&... arguments) {
    std::unique_ptr<Runner> runner = take();
    if (!runner) runner = std::make_unique<Runner>(arguments...);
    work(*runner);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(runner));
  }

  template <class Work>
  void for_each(const Work& work) {
    const std::lock_guard lock(mutex_);
    for (const std::unique_ptr<Runner>& runner : idle_) work(*runner);
  }

 private:
  static constexpr std::size_t kCallsPerReview = 1000;

  std::unique_ptr<Runner> take() {
    const std::lock_guard lock(mutex_);
    // A runner frees memory only as it runs, so one that a burst of threads has left behind must go.
    if (++calls_ == kCallsPerReview) {
      idle_.erase(idle_.begin(), idle_.begin() + static_cast<std::ptrdiff_t>(unneeded_));
      unneeded_ = idle_.size();
      calls_ = 0;
    }
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Runner> runner = std::move(idle_.back());
    idle_.pop_back();
    unneeded_ = std::min(unneeded_, idle_.size());
    return runner;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Runner>> idle_;  // the longest idle first
  std::size_t unneeded_ = 0;                   // how many of them no call has taken since the last review
  std::size_t calls_ = 0;
};

}  // namespace kaon
