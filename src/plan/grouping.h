// Gathers tasks that can run tile by tile: each reads of the others' results only the rows that it works on.
#pragma once

#include <vector>

#include "plan/task.h"

namespace kaon::plan {

// Each task has a small constant number of rows for each row of the group.
struct TaskGroup {
  Dim rows;
  std::vector<Task> tasks;
  std::vector<std::int64_t> factors;
};

// The groups are in an order in which they can run.
std::vector<TaskGroup> group_tasks(std::vector<Task> tasks, const std::vector<Buffer>& buffers, bool tile);

// Whether the task's share of each group row touches only that row's share of the buffer.
bool follows_rows(const Task& task, const View& view, const Dim& buffer_size, const Dim& group_rows);

}  // namespace kaon::plan
