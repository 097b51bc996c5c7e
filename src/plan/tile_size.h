// How many of a group's rows run at a time.
#pragma once

#include <cstdint>

#include "plan/grouping.h"

namespace kaon::plan {

// The fewest rows that give the group's products whole blocks.
std::int64_t row_unit(const TaskGroup& group);
// A multiple of that unit. `row_bytes` is the memory that only the group uses, for one of its rows.
std::int64_t tile_size(const TaskGroup& group, double row_bytes);

}  // namespace kaon::plan
