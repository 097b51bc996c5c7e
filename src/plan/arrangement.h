// For a back end that does not work tile by tile, and groups tasks in its own way.
#pragma once

#include <functional>
#include <vector>

#include "plan/grouping.h"

namespace kaon::plan {

// Gives the groups of each stage. It may change the tasks and the buffers first. A buffer that it moves to a
// Tile space is in kTileSpace, and takes no memory.
using Arrangement = std::function<std::vector<std::vector<TaskGroup>>(TaskList&)>;

Plan make_arranged_plan(const graph::Graph& graph, const Arrangement& arrange, bool list_lodgers = false);

}  // namespace kaon::plan
