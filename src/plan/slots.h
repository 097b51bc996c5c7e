// Shares memory among buffers that are not live together. Which share is fixed at load; a slot is as large as
// its largest tenant in each run, so offsets take one pass over the slots.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/shape_program.h"

namespace kaon::plan {

// In bytes. Slots start and end on cache lines.
inline constexpr std::int64_t kSlotAlignment = 64;

struct Tenant {
  graph::Dim bytes;
  // Inclusive.
  int first_use;
  int last_use;
};

class Slots {
 public:
  // The tenants are in order of first use.
  explicit Slots(const std::vector<Tenant>& tenants);

  // The total for sizes of a middling event, to steer choices.
  double typical_bytes() const;

  struct Layout {
    Registers offsets;  // of each tenant, aligned for any vector
    Register bytes;
  };
  // With each tenant `scale` times its size.
  Layout lay_out(ShapeCompiler& compiler, const graph::Dim& scale = 1) const;

 private:
  struct Slot {
    graph::Dims sizes;  // none is known to be at most another
    double typical_bytes = 0;
  };

  std::vector<Slot> slots_;
  std::vector<std::size_t> slot_of_;
};

}  // namespace kaon::plan
