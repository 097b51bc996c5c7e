#include "session/errands.h"

#include "base/fail.h"

namespace kaon {

Errands::~Errands() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(mutex_);
  closing_ = true;
  lock.unlock();
  changed_.notify_one();
  thread_.join();
}

void Errands::add(std::function<void()> job, Completion done) {
  if (!done) invalid_argument("run_async needs a function to call");
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread(&Errands::work, this);
  jobs_.emplace_back(std::move(job), std::move(done));
  changed_.notify_one();
}

void Errands::work() noexcept {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const auto [job, done] = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      job();
    } catch (...) {
      failure = std::current_exception();
    }
    done(failure);
  }
}

}  // namespace kaon
