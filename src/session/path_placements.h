#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "kaon/device.h"

namespace kaon {

// Where the runs of a model with variants take place: each is some questions and then the model itself. All
// threads share it. A placement lasts as long as the session, since a caller may hold a reference to it.
class PathPlacements {
 public:
  // Of a run that waits for the answers of `before`, if there is one, and then goes on with `next`.
  const Placement& add(const Placement* before, const Placement& next);
  void show(const Placement& added) { shown_.store(&added, std::memory_order_release); }
  // That of the latest run. Null before the first.
  const Placement* shown() const { return shown_.load(std::memory_order_acquire); }

 private:
  std::mutex mutex_;
  std::map<std::string, Placement> distinct_;
  std::atomic<const Placement*> shown_{nullptr};
};

}  // namespace kaon
