#include "gpu/placement.h"

#include <algorithm>
#include <functional>

namespace kaon::gpu {

void add_operations(Placement& placement, const Placement::Operations& operations) {
  std::vector<Placement::Operations>& list = operations.reason.empty() ? placement.on_gpu : placement.on_cpu;
  auto known = std::ranges::find_if(list, [&](const Placement::Operations& other) {
    return other.name == operations.name && other.reason == operations.reason;
  });
  if (known == list.end()) known = list.insert(known, {operations.name, 0, operations.reason});
  known->count += operations.count;
  placement.nodes += operations.count;
  std::ranges::stable_sort(list, std::greater(), &Placement::Operations::count);
}

Placement one_after_another(Placement first, const Placement& second) {
  first.splits += second.splits;
  first.waits += 1 + second.waits;
  first.on_matrix_units += second.on_matrix_units;
  first.weight_bytes += second.weight_bytes;
  for (const auto* list : {&second.on_gpu, &second.on_cpu}) {
    for (const Placement::Operations& operations : *list) add_operations(first, operations);
  }
  return first;
}

}  // namespace kaon::gpu
