// Moves each Transpose towards the outputs, where it meets its inverse. Lowerings wrap their channels-last
// cores in transposes, so a channels-first network ends up channels-last throughout.
#include <algorithm>

#include "graph/estimate.h"
#include "graph/shapes.h"
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

using Order = std::vector<int>;

const Order& order_of(Value transposed) { return transposed->as<op::Transpose>()->order; }

Dims permuted(const Dims& shape, const Order& order) {
  Dims result;
  for (const int axis : order) result.push_back(shape[axis]);
  return result;
}

// The value that `order` transposes into `x`. A Broadcast stays on top, where it costs nothing.
Value untransposed(Builder& b, Value x, const Order& order) {
  const Order inverse = graph::inverse_order(order);
  if (!x->is<op::Broadcast>()) return b.transpose(x, inverse);
  return b.broadcast(b.transpose(x->input(), inverse), permuted(x->shape, inverse));
}

// The order that leaves the fewest elements to move, if that is not the one they have now.
const Order* best_order(Builder& b, const Values& operands) {
  const auto moved = [](Value x) {
    x = x->unbroadcast();
    return x->is<op::Transpose>() && !x->is_constant ? graph::typical_value(x->element_count()) : 0;
  };
  const Value largest =
      *std::ranges::max_element(operands, {}, [&](Value x) { return x->is<op::Transpose>() ? moved(x) : 0; });
  if (!largest->is<op::Transpose>() || largest->is_constant) return nullptr;
  double gain = 0;
  for (const Value x : operands) gain += moved(x) - moved(untransposed(b, x, order_of(largest)));
  return gain >= 0 ? &order_of(largest) : nullptr;
}

Value sink_through_operands(Builder& b, Value node) {
  const Order* order = best_order(b, node->inputs);
  if (order == nullptr) return nullptr;
  Values operands = node->inputs;
  for (Value& x : operands) x = untransposed(b, x, *order);
  const auto* concat = node->as<op::Concat>();
  return b.transpose(
      concat != nullptr ? b.concat(operands, (*order)[concat->axis]) : b.rebuild(node, operands), *order);
}

// Possible when the Reshape keeps apart the runs of axes that the Transpose moves.
Value sink_through_reshape(Builder& b, Value node) {
  struct Run {
    int first_source_axis;
    int last_source_axis;
    Dim size;
    Order new_axes;
  };
  const Value source = node->input()->input();
  std::vector<Run> runs;
  for (const int axis : order_of(node->input())) {
    if (source->shape[axis] == 1) continue;
    const auto is_unit = [](const Dim& size) { return size == 1; };
    if (runs.empty() || runs.back().last_source_axis > axis ||
        !std::all_of(source->shape.begin() + runs.back().last_source_axis + 1, source->shape.begin() + axis,
                     is_unit)) {
      runs.push_back({axis, axis, 1, {}});
    }
    runs.back().last_source_axis = axis;
    runs.back().size = runs.back().size * source->shape[axis];
  }
  auto run = runs.begin();
  Dim covered = 1;
  for (int axis = 0; axis < node->rank(); ++axis) {
    if (run + 1 != runs.end() && node->shape[axis] != 1 && b.same(covered, run->size)) {
      ++run;
      covered = 1;
    }
    covered = covered * node->shape[axis];
    run->new_axes.push_back(axis);
  }
  if (run + 1 != runs.end()) return nullptr;
  std::ranges::sort(runs, {}, &Run::first_source_axis);
  Order in_memory;
  for (const Run& each : runs) in_memory.insert(in_memory.end(), each.new_axes.begin(), each.new_axes.end());
  return b.transpose(b.reshape(source, permuted(node->shape, in_memory)), graph::inverse_order(in_memory));
}

Value sink_through_gather(Builder& b, Value node) {
  const Order& order = order_of(node->input());
  const int axis = order[node->as<op::Gather>()->axis], index_rank = node->input(1)->rank();
  // Rows are quick to gather, and single elements are not.
  if (axis + 1 == std::ssize(order)) return nullptr;
  Order widened;
  for (const int source : order) {
    for (int i = 0; source == axis && i < index_rank; ++i) widened.push_back(axis + i);
    if (source != axis) widened.push_back(source < axis ? source : source + index_rank - 1);
  }
  return b.transpose(b.gather(node->input()->input(), node->input(1), axis), widened);
}

Value sink(Builder& b, Value node) {
  if (node->is<op::Apply>() || node->is<op::Concat>()) return sink_through_operands(b, node);
  if (node->is<op::MatMul>() && is_weight_matrix(node->input(0))) {
    // Weights belong on the right, where they are packed once.
    return flipped(b, b.matmul(flipped(b, node->input(1)), flipped(b, node->input(0))));
  }
  if (node->inputs.empty() || !node->input()->is<op::Transpose>() || node->input()->is_constant)
    return nullptr;
  if (node->is<op::Reshape>()) return sink_through_reshape(b, node);
  if (node->is<op::Gather>()) return sink_through_gather(b, node);

  const Order& order = order_of(node->input());
  const Value x = node->input()->input();
  const auto shape = [&] { return permuted(node->shape, graph::inverse_order(order)); };
  Value moved = nullptr;
  if (const auto* slice = node->as<op::Slice>()) {
    moved = b.slice(x, order[slice->axis], slice->start, node->shape[slice->axis], slice->step);
  } else if (const auto* reduce = node->as<op::Reduce>()) {
    moved = b.reduce(reduce->combine, x, {order[reduce->axis]});
  } else if (node->is<op::Broadcast>()) {
    moved = b.broadcast(x, shape());
  } else if (order.back() == x->rank() - 1) {
    if (node->is<op::MatMul>() && is_weight_matrix(node->input(1))) moved = b.matmul(x, node->input(1));
    if (node->is<op::Softmax>() || node->is<op::Normalize>() || node->is<op::TopK>()) {
      moved = b.emit(node->op, {x}, node->type, shape());
    }
  }
  return moved != nullptr ? b.transpose(moved, order) : nullptr;
}

}  // namespace

void sink_transposes(Rewriter& rewriter) {
  rewriter.improve([&](Value node) { return sink(rewriter.builder(), node); });
}

}  // namespace kaon::rewrite
