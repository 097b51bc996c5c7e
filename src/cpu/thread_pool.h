// The threads of a session whose host brings none.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace kaon::cpu {

// Called between two looks at something that another thread will change soon.
class Backoff {
 public:
  void wait();

 private:
  int looks_ = 0;
};

// The caller takes tasks too, and waits only for those that a thread has begun. So a call also ends if the
// threads are busy with another, or were left behind by a fork.
class ThreadPool {
 public:
  explicit ThreadPool(int helpers);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // A ParallelFor.
  void run(int count, const std::function<void(int)>& task);

 private:
  void serve();
  void take_tasks();
  void stop();

  std::atomic<bool> busy_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<std::uint32_t> generation_{0};
  std::atomic<int> untaken_{0};
  std::atomic<int> unfinished_{0};
  const std::function<void(int)>* task_ = nullptr;
  int count_ = 0;
  pid_t process_;
  std::unique_ptr<std::vector<std::thread>> threads_;
};

}  // namespace kaon::cpu
