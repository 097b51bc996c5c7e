#include "session/path_placements.h"

#include "base/fail.h"
#include "gpu/placement.h"

namespace kaon {

const Placement& PathPlacements::add(const Placement* before, const Placement& next) {
  Placement total = before == nullptr ? next : gpu::one_after_another(*before, next);
  std::string key = text(total.splits, ' ', total.waits, ' ', total.on_matrix_units, ' ', total.weight_bytes);
  for (const auto* list : {&total.on_gpu, &total.on_cpu}) {
    for (const auto& [name, count, reason] : *list) key += text(' ', count, name, reason);
  }
  const std::lock_guard lock(mutex_);
  return distinct_.try_emplace(std::move(key), std::move(total)).first->second;
}

}  // namespace kaon
