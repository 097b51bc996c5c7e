#include "cpu/thread_pool.h"

#include <unistd.h>

#include <chrono>
#include <system_error>

#include "base/fail.h"

namespace kaon::cpu {

void Backoff::wait() {
  // The other thread may have no core of its own.
  constexpr int kEagerLooks = 64;
  if (looks_ == kEagerLooks) {
    std::this_thread::yield();
    return;
  }
  ++looks_;
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

ThreadPool::ThreadPool(int helpers)
    : process_(getpid()), threads_(std::make_unique<std::vector<std::thread>>()) {
  try {
    for (int i = 0; i < helpers; ++i) threads_->emplace_back([this] { serve(); });
  } catch (const std::system_error& error) {
    stop();
    fail(ErrorCode::OutOfMemory, "cannot start ", helpers, " threads: ", error.what());
  }
}

ThreadPool::~ThreadPool() {
  if (getpid() == process_) {
    stop();
  } else {
    // A forked child has the handles but not the threads, so it can neither join nor destroy them.
    [[maybe_unused]] const auto* abandoned = threads_.release();
  }
}

void ThreadPool::stop() {
  stopping_ = true;
  ++generation_;
  generation_.notify_all();
  for (std::thread& thread : *threads_) thread.join();
}

void ThreadPool::run(int count, const std::function<void(int)>& task) {
  if (busy_.exchange(true)) {
    for (int index = 0; index < count; ++index) task(index);
    return;
  }
  task_ = &task;
  count_ = count;
  unfinished_ = count;
  untaken_ = count;
  ++generation_;
  generation_.notify_all();
  take_tasks();
  for (Backoff backoff; unfinished_ > 0;) backoff.wait();
  busy_ = false;
}

void ThreadPool::take_tasks() {
  for (int left = untaken_; left > 0;) {
    if (!untaken_.compare_exchange_weak(left, left - 1)) continue;
    (*task_)(count_ - left);
    --unfinished_;
    left = untaken_;
  }
}

void ThreadPool::serve() {
  // Within a call the next task comes sooner than a sleeping thread would wake.
  constexpr std::chrono::microseconds kAlert{500};
  for (std::uint32_t seen = generation_; !stopping_; seen = generation_) {
    take_tasks();
    const auto bedtime = std::chrono::steady_clock::now() + kAlert;
    for (Backoff backoff; generation_ == seen && std::chrono::steady_clock::now() < bedtime;) backoff.wait();
    generation_.wait(seen);
  }
}

}  // namespace kaon::cpu
