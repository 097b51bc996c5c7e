#include "session/errands.h"

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/fail.h"

namespace kaon {

class Errands::Thread {
 public:
  ~Thread() {
    std::unique_lock lock(mutex_);
    closing_ = true;
    lock.unlock();
    changed_.notify_one();
    thread_.join();
  }

  bool is_in_this_process() const { return process_ == getpid(); }

  void add(std::function<void()> job, Completion done) {
    const std::lock_guard lock(mutex_);
    jobs_.emplace_back(std::move(job), std::move(done));
    changed_.notify_one();
  }

 private:
  void work() noexcept {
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

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<std::function<void()>, Completion>> jobs_;
  bool closing_ = false;
  std::thread thread_{&Thread::work, this};
};

Errands::Errands() = default;
Errands::~Errands() { forget_parents_thread(); }

// A forked child has the handle but not the thread, so it can neither join nor destroy it.
void Errands::forget_parents_thread() {
  if (!thread_ || thread_->is_in_this_process()) return;
  [[maybe_unused]] const Thread* abandoned = thread_.release();
}

void Errands::add(std::function<void()> job, Completion done) {
  if (!done) invalid_argument("run_async needs a function to call");
  forget_parents_thread();
  try {
    if (!thread_) thread_ = std::make_unique<Thread>();
  } catch (const std::system_error& error) {
    fail(ErrorCode::OutOfMemory, "cannot start a thread: ", error.what());
  }
  thread_->add(std::move(job), std::move(done));
}

}  // namespace kaon
