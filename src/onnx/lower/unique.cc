// Unique sorts its slices, and finds where each run of equal ones starts.
#include "onnx/lower/common.h"
#include "onnx/lower/host_results.h"
#include "onnx/lower/strings.h"

namespace kaon::onnx {
namespace {

Value ascending_order(Builder& b, Value vector) { return b.top_k(vector, 0, vector->shape[0], false); }

Value order_of_rows(Builder& b, Value rows) {
  if (b.same(rows->shape[1], 1)) return ascending_order(b, flattened(b, rows));
  return b.host(host::built_in(host::SortRows{}), {rows}, {{DataType::Int64, {rows->shape[0]}}})[0];
}

// Whether each row differs from the one before it. NaNs count as equal.
Formula starts_run(Builder& b, Value sorted) {
  const Formula position = positions(b, sorted->shape[0], 0, 1);
  const Formula row(b, sorted), before(b, b.gather(sorted, (position - 1).at_least(0), 0));
  const Formula differs = (!row.equals(before)) & (row.equals(row) | before.equals(before));
  return position.equals(0) | b.squeeze(b.reduce(Combine::Max, differs, {1}), 1);
}

// The vector whose element `permutation[i]` is `values[i]`.
Value placed_at(Builder& b, Value permutation, Value values) {
  return b.scatter(filled(b, 0, values->type, values->shape), permutation, values, Combine::Assign);
}

Value unique(NodeContext& node, Builder& b) {
  const Value x = node.has_attribute("axis") ? node.input(0) : flattened(b, node.input(0));
  const int axis = node.axis_attribute("axis", 0, x->rank());
  const Value rows = ranked(b, as_matrix(b, b.move_axis(x, axis, 0), 1));
  const Value order = order_of_rows(b, rows);
  const Formula is_start = starts_run(b, b.gather(rows, order, 0));
  Value firsts = b.gather(order, b.compact(is_start), 0);
  Value groups = Formula(b, b.cumulate(Cumulation::Sum, is_start.cast(DataType::Int64), 0)) - 1;
  if (!node.flag("sorted", true)) {
    const Value by_appearance = ascending_order(b, firsts);
    groups = b.gather(placed_at(b, by_appearance, b.iota(firsts->shape[0])), groups, 0);
    firsts = b.gather(firsts, by_appearance, 0);
  }
  node.set_output(1, firsts);
  node.set_output(2, placed_at(b, order, groups));
  node.set_output(3, b.scatter(filled(b, 0, DataType::Int64, firsts->shape), groups,
                               filled(b, 1, DataType::Int64, groups->shape), Combine::Sum));
  return b.gather(x, firsts, axis);
}

}  // namespace

Family unique_family() {
  return {"Distinct values", {{kOnnx, "Unique", 11, unique, "NaNs count as one value, the largest."}}};
}

}  // namespace kaon::onnx
