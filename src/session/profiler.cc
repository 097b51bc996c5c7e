#include "session/profiler.h"

#include "base/fail.h"
#include "plan/survey.h"

namespace kaon {

void Profiler::enrol(plan::Plan& plan) {
  const std::vector<StepInfo> steps = number_steps(plan);
  std::string key = text(plan);
  for (const StepInfo& step : steps) {
    for (const ModelNode& node : step.nodes) key += text(' ', node.position);
  }
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = first_steps_.try_emplace(std::move(key));
  if (is_new) known->second = ledger_.add_steps(steps);
  number_steps(plan, known->second);
}

}  // namespace kaon
