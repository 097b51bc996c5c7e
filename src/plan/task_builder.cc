#include "plan/task_builder.h"

#include <algorithm>

namespace kaon::plan {

namespace op = graph::op;

TaskBuilder::TaskBuilder(const graph::Graph& graph)
    : graph_(graph),
      live_(live_nodes(graph)),
      uses_(count_uses(graph, live_)),
      symbols_bound_(graph.nodes.size()),
      views_(graph.nodes.size()),
      destinations_(graph.nodes.size()),
      dense_copies_(graph.nodes.size()),
      host_results_(graph.nodes.size()) {}

TaskList TaskBuilder::build() && {
  int bound = graph_.symbols.inherited();
  for (const graph::Parameter& parameter : graph_.parameters) {
    const int index = static_cast<int>(list_.buffers.size());
    new_buffer({Space::Kind::Input, index}, parameter.type, graph_.symbols.simplify(parameter.shape));
    for (const Dim& size : parameter.shape) bound = std::max(bound, size.last_symbol() + 1);
  }
  list_.stages.push_back({bound, {}});
  for (const Value node : live_) {
    symbols_bound_[node->id] = bound;
    if (const auto* bind = node->as<op::Bind>()) {
      bound = bind->first_symbol + static_cast<int>(node->input()->element_count().constant_term());
    }
  }
  find_destinations();
  for (const Value node : live_) place(node);
  write_outputs();
  return std::move(list_);
}

int TaskBuilder::new_buffer(Space space, DataType type, const Dims& shape) {
  list_.buffers.push_back({std::move(space), type, graph::product(shape)});
  return static_cast<int>(list_.buffers.size()) - 1;
}

View TaskBuilder::new_scratch(Value node) {
  Dims shape = shape_of(node);
  const int buffer = new_buffer({Space::Kind::Arena}, node->type, shape);
  return View::dense(buffer, std::move(shape));
}

// Works back from the outputs, so that producers write straight into an output, a Concat or a new layout.
void TaskBuilder::find_destinations() {
  for (int index = 0; index < static_cast<int>(graph_.outputs.size()); ++index) {
    const Value output = graph_.outputs[index];
    const Dims shape = shape_of(output);
    offer(output, View::dense(new_buffer({Space::Kind::Output, index}, output->type, shape), shape));
  }
  for (auto node = live_.rbegin(); node != live_.rend(); ++node) pass_destination_on(*node);
}

void TaskBuilder::offer(Value node, const View& destination) {
  const int last_symbol =
      std::max(destination.last_symbol(), list_.buffers[destination.buffer].size.last_symbol());
  if (!destinations_[node->id] && last_symbol < symbols_bound_[node->id])
    destinations_[node->id] = destination;
}

void TaskBuilder::pass_destination_on(Value node) {
  std::optional<View>& destination = destinations_[node->id];
  const bool needs_own =
      node->is<op::Concat>() || (node->is<op::Reshape>() && node->input()->is<op::Transpose>());
  if (!destination && needs_own) destination = new_scratch(node);
  if (!destination) return;

  if (const auto* concat = node->as<op::Concat>()) {
    Dim start = 0;
    for (const Value part : node->inputs) {
      const Dim count = simplify(part->shape[concat->axis]);
      offer(part, destination->sliced(concat->axis, start, count));
      start = graph::accumulate(start, count);
    }
  } else if (node->is<op::Reshape>()) {
    if (const auto reshaped = destination->reshaped(shape_of(node->input()))) offer(node->input(), *reshaped);
  } else if (const auto* transpose = node->as<op::Transpose>()) {
    // Another consumer would find the elements in an order that it has no use for.
    if (uses_[node->input()->id] == 1)
      offer(node->input(), destination->transposed(graph::inverse_order(transpose->order)));
  } else if (node->is<op::Scatter>()) {
    // It changes the elements where they lie, so no other node may see them.
    const Value data = node->input();
    if (uses_[data->id] == 1 && !data->is_view() && !data->is<op::Concat>()) offer(data, *destination);
  }
}

void TaskBuilder::place(Value node) {
  View& placed = views_[node->id];
  if (const auto* input = node->as<op::Input>()) {
    placed = View::dense(input->index, shape_of(node));
  } else if (const auto* constant = node->as<op::Constant>()) {
    placed = View::dense(new_buffer({Space::Kind::Constant, 0, constant->tensor}, node->type, node->shape),
                         node->shape);
  } else if (const auto* result = node->as<op::Result>()) {
    const int buffer = host_results_[node->input()->id][result->index];
    placed = View::dense(buffer, shape_of(node));
  } else if (node->is<op::Reshape>()) {
    placed = view(node->input(), shape_of(node));
  } else if (const auto* transpose = node->as<op::Transpose>()) {
    placed = view(node->input()).transposed(transpose->order);
  } else if (const auto* slice = node->as<op::Slice>()) {
    placed =
        view(node->input())
            .sliced(slice->axis, simplify(slice->start), simplify(node->shape[slice->axis]), slice->step);
  } else if (node->is<op::Broadcast>()) {
    placed = view(node->input()).broadcast(shape_of(node));
  } else if (node->is<op::Concat>()) {
    place_concat(node);
  } else if (const auto* bind = node->as<op::Bind>()) {
    const Dim count = node->input()->element_count();
    add(node, 0, {rows(node->input(), {count})}).tiles = false;
    list_.stages.push_back({bind->first_symbol + static_cast<int>(count.constant_term()), {}});
  } else {
    add_task(*this, node);
  }
}

void TaskBuilder::place_concat(Value node) {
  const int axis = node->as<op::Concat>()->axis;
  const View& whole = views_[node->id] = *destinations_[node->id];
  Dim start = 0;
  for (const Value part : node->inputs) {
    const Dim count = simplify(part->shape[axis]);
    copy(node, view(part), whole.sliced(axis, start, count));
    start = graph::accumulate(start, count);
  }
}

void TaskBuilder::write_outputs() {
  int buffer = static_cast<int>(graph_.parameters.size());
  for (const Value output : graph_.outputs)
    copy(output, view(output), View::dense(buffer++, shape_of(output)));
}

View TaskBuilder::dense(Value x) {
  if (view(x).is_dense()) return view(x);
  std::optional<View>& made = dense_copies_[x->id];
  if (!made) {
    const std::optional<View>& wanted = destinations_[x->id];
    made = wanted && wanted->is_dense() ? *wanted : new_scratch(x);
    copy(x, view(x), *made);
  }
  return *made;
}

View TaskBuilder::view(Value x, const Dims& shape) {
  if (auto reshaped = view(x).reshaped(shape)) return *std::move(reshaped);
  return rows(x, shape);
}

View TaskBuilder::rows(Value x, const Dims& shape) {
  if (auto reshaped = view(x).reshaped(shape); reshaped && reshaped->has_dense_rows())
    return *std::move(reshaped);
  const View whole = dense(x);
  View reshaped = View::dense(whole.buffer, shape);
  reshaped.offset = whole.offset;
  return reshaped;
}

Weights TaskBuilder::weights(Value x) const {
  const View& source = view(x);
  Weights weights{list_.buffers[source.buffer].space.constant, source.offset.constant_term(), {}, {}};
  weights.shape.reserve(source.rank());
  weights.strides.reserve(source.rank());
  for (int axis = 0; axis < source.rank(); ++axis) {
    weights.shape.push_back(source.shape[axis].constant_term());
    weights.strides.push_back(source.strides[axis].constant_term());
  }
  return weights;
}

View TaskBuilder::result(Value node, const Dims& shape) {
  if (const std::optional<View>& wanted = destinations_[node->id]) {
    if (auto reshaped = wanted->reshaped(shape); reshaped && reshaped->has_dense_rows()) {
      views_[node->id] = *wanted;
      return *std::move(reshaped);
    }
  }
  views_[node->id] = new_scratch(node);
  return View::dense(views_[node->id].buffer, shape);
}

std::vector<int> TaskBuilder::host_results(Value host) {
  std::vector<int>& buffers = host_results_[host->id];
  graph::Op op = host->op;
  for (const op::Host::Signature& result : graph::results_in(op)) {
    buffers.push_back(new_buffer({Space::Kind::HostResult}, result.type, {}));
  }
  return buffers;
}

void TaskBuilder::copy(Value node, const View& source, const View& target) {
  if (source.same_elements(target)) return;
  // The kernel transposes between its rows and its columns, so those are the two axes of adjacent elements.
  std::vector<int> order = graph::identity_order(target.rank());
  if (!target.has_dense_rows() || (!source.has_dense_rows() && source.strides.back() != 0)) {
    for (const View* side : {&source, &target}) {
      const auto adjacent = std::ranges::find_if(
          order, [&](int axis) { return side->strides[axis] == 1 && side->shape[axis] != 1; });
      if (adjacent != order.end()) std::rotate(adjacent, adjacent + 1, order.end());
    }
  }
  op::Map identity;
  identity.expression.operand(0, list_.buffers[target.buffer].type);
  add_elementwise(*this, node, identity, {source.transposed(order), target.transposed(order)});
}

Task& TaskBuilder::add(Value node, int batch_rank, std::vector<View> operands) {
  const Dims batch(operands.back().shape.begin(), operands.back().shape.begin() + batch_rank);
  for (View& operand : operands) {
    if (std::ranges::equal(batch, std::span(operand.shape).first(batch_rank))) continue;
    Dims shape = operand.shape;
    std::ranges::copy(batch, shape.begin());
    operand = operand.broadcast(shape);
  }
  Task& task =
      list_.stages.back().tasks.emplace_back(Task{node->op, node->origin, batch_rank, std::move(operands)});
  coalesce_batch(task);
  return task;
}

void coalesce_batch(Task& task) {
  const auto erase = [&task](int axis) {
    for (View& operand : task.operands) {
      operand.shape.erase(operand.shape.begin() + axis);
      operand.strides.erase(operand.strides.begin() + axis);
    }
    --task.batch_rank;
  };
  for (int axis = task.batch_rank - 1; axis >= 0; --axis) {
    const auto continues = [axis](const View& operand) {
      return operand.strides[axis] == operand.strides[axis + 1] * operand.shape[axis + 1];
    };
    if (task.result().shape[axis] == 1) {
      erase(axis);
    } else if (axis + 1 < task.batch_rank && std::ranges::all_of(task.operands, continues)) {
      const Dim size = task.result().shape[axis] * task.result().shape[axis + 1];
      for (View& operand : task.operands) operand.shape[axis + 1] = size;
      erase(axis);
    }
  }
  if (task.batch_rank > 0) return;
  for (View& operand : task.operands) operand = operand.repeated(0, Dims{1});
  task.batch_rank = 1;
}

TaskList make_tasks(const graph::Graph& graph) { return TaskBuilder(graph).build(); }

}  // namespace kaon::plan
