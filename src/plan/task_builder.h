// Gives each node a view, and each computing node a task. Views of views cost nothing; a copy is made only
// where a task needs a layout that its input lacks.
#pragma once

#include <optional>
#include <vector>

#include "plan/task.h"

namespace kaon::plan {

using graph::Value;

class TaskBuilder {
 public:
  explicit TaskBuilder(const graph::Graph& graph);
  TaskList build() &&;

  // What signature.cc builds on.

  Dim simplify(const Dim& dim) const { return graph_.symbols.simplify(dim); }
  Dims shape_of(Value x) const { return graph_.symbols.simplify(x->shape); }
  // As it lies.
  const View& view(Value x) const { return views_[x->id]; }
  // In another shape with as many elements.
  View view(Value x, const Dims& shape);
  // The same, with adjacent elements along the last axis.
  View rows(Value x, const Dims& shape);
  View rows(Value x) { return rows(x, shape_of(x)); }
  View dense(Value x);
  // `x` is a constant or a view of one.
  Weights weights(Value x) const;
  // Where to write `node`, in a shape with as many elements, with adjacent elements along the last axis.
  View result(Value node, const Dims& shape);
  View result(Value node) { return result(node, shape_of(node)); }
  // The buffers of a Host node's results.
  std::vector<int> host_results(Value host);
  void copy(Value node, const View& source, const View& target);
  // Batch axes of size 1 repeat, to match the result's.
  Task& add(Value node, int batch_rank, std::vector<View> operands);

 private:
  int new_buffer(Space space, DataType type, const Dims& shape);
  View new_scratch(Value node);
  void find_destinations();
  void pass_destination_on(Value node);
  void offer(Value node, const View& destination);
  void place(Value node);
  void place_concat(Value node);
  void write_outputs();

  const graph::Graph& graph_;
  graph::Values live_;
  std::vector<int> uses_;
  TaskList list_;
  // By node id.
  std::vector<int> symbols_bound_;
  std::vector<View> views_;
  std::vector<std::optional<View>> destinations_;  // where a consumer would like it
  std::vector<std::optional<View>> dense_copies_;
  std::vector<std::vector<int>> host_results_;
};

// Adds the task of a computing node.
void add_task(TaskBuilder& builder, Value node);
// Adds a task for `map` on operands that broadcast to the last, which is the result.
void add_elementwise(TaskBuilder& builder, Value node, const graph::op::Map& map, std::vector<View> operands);

}  // namespace kaon::plan
