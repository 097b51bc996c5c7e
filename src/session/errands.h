#pragma once

#include <functional>
#include <memory>

#include "kaon/context.h"

namespace kaon {

// A thread, started on first use, that does jobs in order and reports how each ended. It finishes them all.
class Errands {
 public:
  Errands();
  ~Errands();

  void add(std::function<void()> job, Completion done);

 private:
  class Thread;

  void forget_parents_thread();

  std::unique_ptr<Thread> thread_;
};

}  // namespace kaon
