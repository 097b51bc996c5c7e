#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <iterator>
#include <mutex>

#include "base/cancellation.h"
#include "base/fail.h"
#include "kaon/watch.h"
#include "session/outputs.h"
#include "session/session_impl.h"

namespace kaon {
namespace {

class ListedEvents final : public Batch {
 public:
  ListedEvents(std::span<const std::vector<Input>> events, std::size_t output_count) : events_(events) {
    outputs_.reserve(events.size());
    while (outputs_.size() < events.size()) outputs_.emplace_back(output_count);
  }

  std::size_t size() const override { return events_.size(); }
  void get_inputs(std::size_t event, std::vector<Input>& inputs) override { inputs = events_[event]; }
  void* allocate(std::size_t event, std::size_t output, DataType type, const Shape& shape) override {
    return outputs_[event].allocate(output, type, shape);
  }

  std::vector<std::vector<Tensor>> take() {
    std::vector<std::vector<Tensor>> results;
    results.reserve(outputs_.size());
    for (FreshOutputs& outputs : outputs_) results.push_back(outputs.take());
    return results;
  }

 private:
  std::span<const std::vector<Input>> events_;
  std::vector<FreshOutputs> outputs_;
};

class EventOutputs final : public OutputAllocator {
 public:
  EventOutputs(Batch& batch, std::size_t event) : batch_(batch), event_(event) {}

  void* allocate(std::size_t output, DataType type, const Shape& shape) override {
    return batch_.allocate(event_, output, type, shape);
  }

 private:
  Batch& batch_;
  std::size_t event_;
};

// Threads take events in rising order, so all before a failure are run, and the first failure is found.
class EventLoop {
 public:
  EventLoop(const Session& session, Batch& batch, bool keeps_text)
      : session_(session), batch_(batch), keeps_text_(keeps_text), end_(batch.size()) {}

  void take_events() noexcept {
    std::vector<Input> inputs;
    for (std::size_t event = next_++; event < end_; event = next_++) {
      attempt(event, [&] { run(event, inputs); });
    }
  }

  // A watch may need one certain thread, as Python's does, so none leaves before the last event has ended.
  void take_events_under(const Watch& callers) noexcept {
    constexpr std::chrono::milliseconds kCheckInterval{20};
    const Watch watch([&callers] { callers.check(); });
    ++takers_;
    take_events();
    std::unique_lock lock(mutex_);
    if (--takers_ == 0) all_ended_.notify_all();
    while (!all_ended_.wait_for(lock, kCheckInterval, [this] { return takers_ == 0; })) {
      lock.unlock();
      attempt(batch_.size(), [&] { watch.check(); });
      lock.lock();
    }
  }

  void finish() {
    if (failure_) std::rethrow_exception(failure_);
    if (next_ < end_) report_skipped_tasks();
    if (keeps_text_) text_of_this_thread() = std::move(text_);
  }

 private:
  template <class Work>
  void attempt(std::size_t event, const Work& work) {
    try {
      work();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (event > end_) return;
      end_ = event;
      failure_ = std::current_exception();
    }
  }

  void run(std::size_t event, std::vector<Input>& inputs) {
    try {
      if (const Watch* watch = Watch::current()) watch->check();
      inputs.clear();
      batch_.get_inputs(event, inputs);
      EventOutputs outputs(batch_, event);
      session_.run(inputs, outputs);
      if (!keeps_text_) return;
      const std::lock_guard lock(mutex_);
      std::ranges::move(text_of_this_thread(), std::back_inserter(text_));
    } catch (const Error& error) {
      fail(error.code(), "event ", event, ": ", error.what());
    }
  }

  const Session& session_;
  Batch& batch_;
  bool keeps_text_;
  std::atomic<std::size_t> next_{0};
  std::atomic<std::size_t> end_;
  std::atomic<int> takers_{0};
  std::mutex mutex_;
  std::condition_variable all_ended_;
  std::exception_ptr failure_;
  KeptText text_;
};

}  // namespace

void Session::run_many(Batch& events) const {
  const cpu::Threads& threads = impl_->model.threads;
  const auto tasks = static_cast<int>(std::min<std::size_t>(threads.count, events.size()));
  EventLoop loop(*this, events, impl_->model.returns_made_text);
  if (tasks <= 1) {
    loop.take_events();
  } else if (const Watch* watch = Watch::current()) {
    // With a task for every thread, the caller's is among them.
    threads.parallel_for(threads.count, [&loop, watch](int) { loop.take_events_under(*watch); });
  } else {
    threads.parallel_for(tasks, [&loop](int) { loop.take_events(); });
  }
  loop.finish();
}

std::vector<std::vector<Tensor>> Session::run_many(std::span<const std::vector<Input>> events) const {
  ListedEvents listed(events, outputs().size());
  run_many(listed);
  return listed.take();
}

}  // namespace kaon
