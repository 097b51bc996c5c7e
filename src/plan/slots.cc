#include "plan/slots.h"

#include <algorithm>
#include <map>
#include <queue>

#include "graph/estimate.h"

namespace kaon::plan {
namespace {

using graph::Dim;

Dim aligned(const Dim& bytes) {
  const auto is_multiple = [](std::int64_t number) { return number % kSlotAlignment == 0; };
  if (is_multiple(bytes.constant_term()) &&
      std::ranges::all_of(bytes.terms(), is_multiple, &graph::Term::coefficient))
    return bytes;
  return ceil_div(bytes, kSlotAlignment) * kSlotAlignment;
}

}  // namespace

Slots::Slots(const std::vector<Tenant>& tenants) {
  using Lease = std::pair<int, std::size_t>;  // the last use and the slot
  std::priority_queue<Lease, std::vector<Lease>, std::greater<>> taken;
  std::multimap<double, std::size_t> vacant;  // by typical size
  for (const Tenant& tenant : tenants) {
    for (; !taken.empty() && taken.top().first < tenant.first_use; taken.pop()) {
      // Among equals the latest comes first, being the likeliest to be in cache.
      const double size = slots_[taken.top().second].typical_bytes;
      vacant.emplace_hint(vacant.lower_bound(size), size, taken.top().second);
    }
    const double typical = typical_value(tenant.bytes);
    std::size_t index = slots_.size();
    if (vacant.empty()) {
      slots_.emplace_back();
    } else {
      auto best = vacant.lower_bound(typical);
      if (best == vacant.end()) --best;
      index = best->second;
      vacant.erase(best);
    }
    Slot& slot = slots_[index];
    slot.typical_bytes = std::max(slot.typical_bytes, typical);
    const auto holds = [&](const Dim& size) {
      return size == tenant.bytes || known_at_most(tenant.bytes, size);
    };
    if (std::ranges::none_of(slot.sizes, holds)) {
      erase_if(slot.sizes, [&](const Dim& size) { return known_at_most(size, tenant.bytes); });
      slot.sizes.push_back(tenant.bytes);
    }
    slot_of_.push_back(index);
    taken.emplace(tenant.last_use, index);
  }
}

double Slots::typical_bytes() const {
  double total = 0;
  for (const Slot& slot : slots_) total += slot.typical_bytes;
  return total;
}

Slots::Layout Slots::lay_out(ShapeCompiler& compiler, const Dim& scale) const {
  Registers starts;
  Register end = compiler.compile(0);
  for (const Slot& slot : slots_) {
    Register size = compiler.compile(aligned(slot.sizes[0] * scale));
    for (const Dim& bytes : std::span(slot.sizes).subspan(1)) {
      size = compiler.max(size, compiler.compile(aligned(bytes * scale)));
    }
    starts.push_back(end);
    end = compiler.add(end, size);
  }
  Layout layout{{}, end};
  for (const std::size_t slot : slot_of_) layout.offsets.push_back(starts[slot]);
  return layout;
}

}  // namespace kaon::plan
