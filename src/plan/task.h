// A plan before its memory is laid out: steps on views of buffers, with symbolic sizes.
#pragma once

#include <vector>

#include "graph/graph.h"
#include "plan/plan.h"
#include "plan/view.h"

namespace kaon::plan {

// Scratch buffers have the kind Arena until some turn out to need only a tile.
struct Buffer {
  Space space;
  DataType type;
  Dim size;  // in elements
};

struct Task {
  graph::Op op;
  graph::Origin origin;
  int batch_rank;
  std::vector<View> operands;  // each has all the batch axes, then its core axes; the result is last
  std::vector<Weights> weights{};
  Dims sizes{};
  std::vector<int> host_results{};  // buffers
  // Whether it loses little by being called on a few dozen rows at a time.
  bool tiles = true;

  const View& result() const { return operands.back(); }
  std::span<const Dim> batch() const { return std::span(result().shape).first(batch_rank); }
};

struct TaskStage {
  int symbol_count;  // bound when it starts
  std::vector<Task> tasks;
};

struct TaskList {
  std::vector<Buffer> buffers;  // the inputs, then the outputs, then the rest
  std::vector<TaskStage> stages;
};

TaskList make_tasks(const graph::Graph& graph);

// Merges the batch axes that every operand steps through as one. One axis at least remains.
void coalesce_batch(Task& task);

}  // namespace kaon::plan
