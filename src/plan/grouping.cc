#include "plan/grouping.h"

#include <algorithm>
#include <unordered_map>

#include "graph/estimate.h"

namespace kaon::plan {
namespace {

constexpr std::int64_t kMaxFactor = 4096;
// Bounds the weights that a tile streams past, and the work of joining.
constexpr std::size_t kMaxTasks = 48;

std::optional<std::int64_t> factor_of(const Dim& rows, const Dim& group_rows) {
  if (rows == group_rows) return 1;
  const std::optional<Dim> quotient = exact_div(rows, group_rows);
  if (!quotient || !quotient->is_constant()) return std::nullopt;
  const std::int64_t factor = quotient->constant_term();
  return factor >= 1 && factor <= kMaxFactor ? std::optional(factor) : std::nullopt;
}

// A group row is the least that a tile can hold, so it must stay small.
bool is_small_share(const Task& task, std::int64_t factor) {
  constexpr std::int64_t kFewRows = 64;
  constexpr double kFewElements = 24 << 10;
  const Dim row = graph::product(std::span(task.result().shape).subspan(task.batch_rank));
  return factor <= kFewRows || (factor <= kMaxFactor && graph::typical_value(row * factor) <= kFewElements);
}

// Builds the groups from last to first, so that a task joins its consumers.
class Grouper {
 public:
  Grouper(const std::vector<Buffer>& buffers, bool tile) : buffers_(buffers), tile_(tile) {}

  void add(Task task) {
    const std::size_t group = tile_ && task.tiles ? join(task) : groups_.size();
    if (group == groups_.size()) groups_.push_back({graph::product(task.batch()), {}, {1}});
    for (const View& operand : task.operands) {
      std::size_t& first = first_user_[operand.buffer];
      first = std::max(first, group);
    }
    groups_[group].tasks.push_back(std::move(task));
  }

  std::vector<TaskGroup> finish() && {
    std::ranges::reverse(groups_);
    for (TaskGroup& group : groups_) {
      std::ranges::reverse(group.tasks);
      std::ranges::reverse(group.factors);
    }
    return std::move(groups_);
  }

 private:
  // A task must not run after anything that uses its result. It tries the first such group, and then the
  // few before it with which it shares an input. Returns the number of groups if none will have it.
  std::size_t join(const Task& task) {
    constexpr std::size_t kMostTries = 3;
    const auto user = first_user_.find(task.result().buffer);
    const std::size_t latest = user == first_user_.end() ? 0 : user->second;
    if (user != first_user_.end() && try_join(task, groups_[latest])) return latest;
    for (std::size_t group = groups_.size(); group > latest && group + kMostTries > groups_.size();) {
      --group;
      if (shares_input(task, group) && try_join(task, groups_[group])) return group;
    }
    return groups_.size();
  }

  bool shares_input(const Task& task, std::size_t group) const {
    return std::ranges::any_of(task.operands, [&](const View& operand) {
      const auto user = first_user_.find(operand.buffer);
      return user != first_user_.end() && user->second == group &&
             buffers_[operand.buffer].space.kind != Space::Kind::Constant;
    });
  }

  bool try_join(const Task& task, TaskGroup& group) const {
    if (!group.tasks.front().tiles || group.tasks.size() >= kMaxTasks) return false;
    const Dim task_rows = graph::product(task.batch());
    std::optional<std::int64_t> factor = factor_of(task_rows, group.rows);
    std::int64_t coarsening = 1;
    if (!factor) {
      coarsening = factor_of(group.rows, task_rows).value_or(0);
      if (coarsening == 0) return false;
      for (std::size_t i = 0; i < group.tasks.size(); ++i) {
        if (!is_small_share(group.tasks[i], coarsening * group.factors[i])) return false;
      }
      factor = 1;
    }
    if (!is_small_share(task, *factor)) return false;
    const Dim rows = coarsening == 1 ? group.rows : task_rows;
    if (rows == 1 || !meets_by_rows(task, group, rows)) return false;
    group.rows = rows;
    for (std::int64_t& other : group.factors) other *= coarsening;
    group.factors.push_back(*factor);
    return true;
  }

  bool meets_by_rows(const Task& task, const TaskGroup& group, const Dim& rows) const {
    const int buffer = task.result().buffer;
    const Dim& size = buffers_[buffer].size;
    for (const Task& other : group.tasks) {
      for (const View& operand : other.operands) {
        if (operand.buffer != buffer) continue;
        if (!follows_rows(other, operand, size, rows) || !follows_rows(task, task.result(), size, rows))
          return false;
      }
    }
    return true;
  }

  const std::vector<Buffer>& buffers_;
  bool tile_;
  std::vector<TaskGroup> groups_;
  std::unordered_map<int, std::size_t> first_user_;  // by buffer
};

}  // namespace

bool follows_rows(const Task& task, const View& view, const Dim& buffer_size, const Dim& group_rows) {
  // If the leading axes step evenly through the whole buffer, the other axes have no room to leave a step.
  const auto runs_backwards = [](const Dim& stride) { return stride.range().low < 0; };
  if (std::ranges::any_of(view.strides, runs_backwards) || view.shape[0] * view.strides[0] != buffer_size) {
    return false;
  }
  Dim leading = view.shape[0];
  for (int axis = 1;
       axis < task.batch_rank && view.strides[axis - 1] == view.strides[axis] * view.shape[axis]; ++axis) {
    leading = leading * view.shape[axis];
  }
  return factor_of(leading, group_rows).has_value();
}

std::vector<TaskGroup> group_tasks(std::vector<Task> tasks, const std::vector<Buffer>& buffers, bool tile) {
  Grouper grouper(buffers, tile);
  for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) grouper.add(std::move(*task));
  return std::move(grouper).finish();
}

}  // namespace kaon::plan
