#include "ort/task_queue.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace kaon::ort {

struct TaskQueue::State {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> tasks;
  std::size_t idle = 0;
  bool closing = false;

  // Until the queue is closed and empty.
  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      ++idle;
      changed.wait(lock, [this] { return closing || !tasks.empty(); });
      --idle;
      if (tasks.empty()) return;
      std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
    }
  }
};

TaskQueue::TaskQueue(std::size_t limit) : limit_(limit), state_(std::make_shared<State>()) {}

TaskQueue::~TaskQueue() {
  {
    const std::lock_guard lock(state_->mutex);
    state_->closing = true;
  }
  state_->changed.notify_all();
  state_->serve();
  for (std::thread& thread : threads_) {
    if (thread.get_id() == std::this_thread::get_id()) {
      thread.detach();
    } else {
      thread.join();
    }
  }
}

void TaskQueue::push(std::function<void()> task) {
  const std::lock_guard lock(state_->mutex);
  if (state_->idle <= state_->tasks.size() && threads_.size() < limit_) {
    threads_.emplace_back(&State::serve, state_);
  }
  state_->tasks.push_back(std::move(task));
  state_->changed.notify_one();
}

}  // namespace kaon::ort
