#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace kaon::ort {

// Runs tasks on up to `limit` threads, each started when a task would otherwise wait.
class TaskQueue {
 public:
  explicit TaskQueue(std::size_t limit);
  TaskQueue(const TaskQueue&) = delete;
  TaskQueue& operator=(const TaskQueue&) = delete;
  // Finishes the tasks. One of them may be the caller.
  ~TaskQueue();

  void push(std::function<void()> task);

 private:
  struct State;

  std::size_t limit_;
  std::shared_ptr<State> state_;
  std::vector<std::thread> threads_;
};

}  // namespace kaon::ort
