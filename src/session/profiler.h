#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "base/ledger.h"
#include "plan/plan.h"

namespace kaon {

// A session's ledger, and the numbers of its plans' steps in it.
class Profiler {
 public:
  explicit Profiler(std::size_t most_spans) : ledger_(most_spans) {}

  Ledger& ledger() { return ledger_; }
  // Numbers the steps of the plan and of its bodies. A variant that is compiled again keeps its numbers.
  void enrol(plan::Plan& plan);

 private:
  Ledger ledger_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::size_t> first_steps_;  // by the text of the plan
};

}  // namespace kaon
