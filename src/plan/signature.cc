// The operands of each operation's step. Comments give their core axes; the last operand is the result.
// The last core axis has adjacent elements, unless it is marked "any".
#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "graph/estimate.h"
#include "plan/task_builder.h"
#include "plan/window_task.h"

namespace kaon::plan {
namespace {

namespace op = graph::op;

// `view` with core axes only, and repeated along `batch_rank` batch axes.
View whole(const View& view, int batch_rank) { return view.repeated(0, Dims(batch_rank, 1)); }

Dims with_unit_axis(Dims shape) {
  shape.emplace_back(1);
  return shape;
}

// [] with `sizes` as the elements.
void add(TaskBuilder& b, Value node, const op::Sizes& sizes) {
  Task& task = b.add(node, 0, {b.result(node, {node->element_count()})});
  for (const Dim& element : sizes.elements) task.sizes.push_back(b.simplify(element));
}

// -> [n]
void add(TaskBuilder& b, Value node, const op::Iota& /*iota*/) { b.add(node, 0, {b.result(node)}); }

// [n] any, ... -> [n] any
void add(TaskBuilder& b, Value node, const op::Map& map) {
  std::vector<View> operands;
  for (const Value input : node->inputs) {
    // Scattered elements that are read many times over are gathered once.
    const Value stored = input->unbroadcast();
    const bool repeats = 8 * typical_value(stored->element_count()) <= typical_value(node->element_count());
    const bool gathers = repeats && stored->is<op::Slice>() && stored->shape.back() == 1;
    operands.push_back(gathers ? b.dense(stored).broadcast(b.shape_of(input)) : b.view(input));
  }
  operands.push_back(b.result(node));
  add_elementwise(b, node, map, std::move(operands));
}

void add(TaskBuilder& b, Value node, const op::Apply& apply) {
  op::Map map;
  std::vector<int> arguments;
  for (const Value input : node->inputs) {
    arguments.push_back(map.expression.operand(static_cast<int>(arguments.size()), input->type));
  }
  map.expression.operation(apply.op, arguments, node->type);
  add(b, node, map);
}

// [n] -> [1] over the last axis, and otherwise [n, inner] -> [inner]
void add(TaskBuilder& b, Value node, const op::Reduce& reduce) {
  const Dims shape = merge_axes(b.shape_of(node->input()), reduce.axis + 1, node->rank());
  Dims reduced = shape;
  reduced.erase(reduced.begin() + reduce.axis);
  const bool along_rows = shape.back() == 1;
  const View x = b.rows(node->input(), along_rows ? Dims(shape.begin(), shape.end() - 1) : shape);
  b.add(node, reduce.axis, {x, b.result(node, reduced)});
}

// [n, inner] -> [n, inner]
void add(TaskBuilder& b, Value node, const op::Cumulate& cumulate) {
  const Dims shape = merge_axes(b.shape_of(node), cumulate.axis + 1, node->rank());
  b.add(node, cumulate.axis, {b.rows(node->input(), shape), b.result(node, shape)});
}

// [n] -> [n], or [k] for TopK and Trees
void add_along_rows(TaskBuilder& b, Value node) {
  std::vector<View> operands{b.rows(node->input())};
  for (std::size_t i = 1; i < node->inputs.size(); ++i) {
    operands.push_back(whole(b.rows(node->input(i)), node->rank() - 1));
  }
  operands.push_back(b.result(node));
  b.add(node, node->rank() - 1, std::move(operands));
}
void add(TaskBuilder& b, Value node, const op::Softmax& /*softmax*/) { add_along_rows(b, node); }
void add(TaskBuilder& b, Value node, const op::Normalize& /*normalize*/) { add_along_rows(b, node); }
void add(TaskBuilder& b, Value node, const op::TopK& /*top_k*/) { add_along_rows(b, node); }
void add(TaskBuilder& b, Value node, const op::Trees& /*trees*/) { add_along_rows(b, node); }
void add(TaskBuilder& b, Value node, const op::Compact& /*compact*/) { add_along_rows(b, node); }

// [k] any, [k, n] any -> [n]
void add(TaskBuilder& b, Value node, const op::MatMul& /*matmul*/) {
  const View right = b.view(node->input(1)).repeated(node->rank() - 2, Dims{1});
  b.add(node, node->rank() - 1, {b.view(node->input(0)), right, b.result(node)});
}

// [k] any, optionally [n] -> [n]. Weights: [k, n] and [n].
void add(TaskBuilder& b, Value node, const op::Dense& /*dense*/) {
  const int batch_rank = node->rank() - 1;
  const Value x = node->input();
  // A product is quick only on long runs of evenly spaced rows.
  const bool evenly_spaced = b.view(x).reshaped(merge_axes(b.shape_of(x), 0, batch_rank)).has_value();
  std::vector<View> operands{evenly_spaced ? b.view(x) : b.dense(x)};
  if (node->inputs.size() > 3) operands.push_back(b.rows(node->input(3)));
  operands.push_back(b.result(node));
  b.add(node, batch_rank, std::move(operands)).weights = {b.weights(node->input(1)),
                                                          b.weights(node->input(2))};
}

// As in add_window_task, with an optional addend. Weights: [taps, channels / groups, n] and [n].
void add(TaskBuilder& b, Value node, const op::Conv& conv) {
  Task& task = add_window_task(b, node, conv.window, {node->inputs.begin() + 3, node->inputs.end()});
  task.weights = {b.weights(node->input(1)), b.weights(node->input(2))};
  task.tiles = keeps_to_its_rows(conv, task.weights[0]);
}

// As in add_window_task, or [k] without a window; then [1], and perhaps twice [1] or [n] -> [n].
// Weights: [taps, channels / groups, n], [n] and [n].
void add(TaskBuilder& b, Value node, const op::IntegerProduct& product) {
  std::vector<View> vectors;
  for (std::size_t i = op::IntegerProduct::kZero; i < node->inputs.size(); ++i)
    vectors.push_back(b.rows(node->input(i)));
  const auto as_rows = [&](Value x) { return merge_axes(b.shape_of(x), 0, x->rank() - 1); };
  Task& task =
      product.window.axes.empty()
          ? b.add(node, 1, {b.rows(node->input(), as_rows(node->input())), b.result(node, as_rows(node))})
          : add_window_task(b, node, product.window);
  const Dims rows{task.batch()[0]};
  for (const View& vector : vectors) task.operands.insert(task.operands.end() - 1, vector.repeated(0, rows));
  task.weights = {b.weights(node->input(1)), b.weights(node->input(2)), b.weights(node->input(3))};
}

void add(TaskBuilder& b, Value node, const op::Pool& pool) { add_window_task(b, node, pool.window); }

// [d] any, [n, d] any, [n, e] any, then [n] any for each operand of `adjust` -> [e]. A row is a query.
void add(TaskBuilder& b, Value node, const op::Attention& /*attention*/) {
  const int query_axis = node->rank() - 2;
  std::vector<View> operands{b.view(node->input(0))};
  for (const int i : {1, 2}) operands.push_back(b.view(node->input(i)).repeated(query_axis, Dims{1}));
  for (std::size_t i = 3; i < node->inputs.size(); ++i) {
    Dims shape = b.shape_of(node->input(i));
    shape.back() = b.simplify(node->input(1)->shape[query_axis]);
    operands.push_back(b.view(node->input(i)).broadcast(shape));
  }
  operands.push_back(b.result(node));
  b.add(node, query_axis + 1, std::move(operands)).tiles = false;
}

// [n, inner], [], and [inner] for an addend -> [inner]
void add_gather(TaskBuilder& b, Value node, int axis) {
  const Value data = node->input(0);
  const View& indices = b.view(node->input(1));
  const int batch_rank = axis + indices.rank();
  const View table = b.rows(data, merge_axes(b.shape_of(data), axis + 1, data->rank()));
  std::vector<View> operands{table.repeated(axis, Dims(indices.rank(), 1)), whole(indices, axis)};
  if (node->inputs.size() > 2) operands.push_back(b.rows(node->input(2)));
  operands.push_back(b.result(node, merge_axes(b.shape_of(node), batch_rank, node->rank())));
  b.add(node, batch_rank, std::move(operands));
}
void add(TaskBuilder& b, Value node, const op::Gather& gather) { add_gather(b, node, gather.axis); }
void add(TaskBuilder& b, Value node, const op::GatherAdd& /*gather*/) {
  add_gather(b, node, node->input()->rank() - 2);
}

// [], [inner] -> [n, inner], which holds the data already. A row is an update.
void add(TaskBuilder& b, Value node, const op::Scatter& /*scatter*/) {
  const Dims shape = merge_axes(b.shape_of(node), 1, node->rank());
  const View table = b.result(node, shape);
  b.copy(node, b.view(node->input(0)), b.view(node));
  const View& indices = b.view(node->input(1));
  const Value updates = node->input(2);
  b.add(node, indices.rank(),
        {indices, b.rows(updates, merge_axes(b.shape_of(updates), indices.rank(), updates->rank())),
         table.repeated(0, indices.shape)});
}

// [1] -> [1], with the size in `sizes`
void add(TaskBuilder& b, Value node, const op::WrapIndex& wrap) {
  const Dims shape = with_unit_axis(b.shape_of(node));
  b.add(node, node->rank(), {b.rows(node->input(), shape), b.result(node, shape)}).sizes = {
      b.simplify(wrap.size)};
}

// Dense tensors -> [the sizes of all its results]
void add_call(TaskBuilder& b, Value node) {
  std::vector<View> operands;
  for (const Value input : node->inputs) operands.push_back(b.dense(input));
  operands.push_back(b.result(node));
  Task& task = b.add(node, 0, std::move(operands));
  task.host_results = b.host_results(node);
  task.tiles = false;
}
void add(TaskBuilder& b, Value node, const op::Host& /*host*/) { add_call(b, node); }
void add(TaskBuilder& b, Value node, const op::If& /*choice*/) { add_call(b, node); }
void add(TaskBuilder& b, Value node, const op::Loop& /*loop*/) { add_call(b, node); }

// [steps, gates * n], [states * n], optionally [] -> [kept steps + states, n]. Weights: [n, gates * n] and
// [n].
void add(TaskBuilder& b, Value node, const op::Recurrent& /*recurrent*/) {
  std::vector<View> operands{b.rows(node->input(0)), b.rows(node->input(3))};
  if (node->inputs.size() > 4) operands.push_back(b.view(node->input(4)));
  operands.push_back(b.result(node));
  Task& task = b.add(node, 1, std::move(operands));
  task.weights = {b.weights(node->input(1)), b.weights(node->input(2))};
  task.tiles = false;
}

}  // namespace

void add_elementwise(TaskBuilder& builder, Value node, const op::Map& map, std::vector<View> operands) {
  // Longer rows are quicker, but rows that grow with the event would leave nothing to tile by.
  constexpr std::int64_t kLongRow = 64, kShortRun = 16;
  Dims shape = operands.back().shape;
  for (View& operand : operands) operand = operand.broadcast(shape);
  const auto reshape_all = [&](const Dims& new_shape) {
    std::vector<View> reshaped;
    for (const View& operand : operands) {
      std::optional<View> view = operand.reshaped(new_shape);
      if (!view) return false;
      reshaped.push_back(*std::move(view));
    }
    operands = std::move(reshaped);
    shape = new_shape;
    return true;
  };
  if (shape.size() < 2) reshape_all(with_unit_axis(shape));
  while (shape.size() > 2) {
    const Dims merged = merge_axes(shape, static_cast<int>(shape.size()) - 2, static_cast<int>(shape.size()));
    const bool short_enough = merged.back().is_constant() && merged.back().constant_term() <= kLongRow;
    // Rows that are unevenly spaced would come a few at a time.
    const auto is_uneven = [&](const View& operand) {
      return !operand.reshaped(merge_axes(shape, 0, shape.size() - 1));
    };
    const bool few_in_a_run = merged.back().is_constant() &&
                              known_at_most(shape[shape.size() - 2], kShortRun) &&
                              std::ranges::any_of(operands, is_uneven);
    if (!(short_enough || few_in_a_run || shape.back() == 1) || !reshape_all(merged)) break;
  }
  builder.add(node, static_cast<int>(shape.size()) - 1, std::move(operands)).op = map;
}

void add_task(TaskBuilder& builder, Value node) {
  std::visit(
      [&](const auto& operation) {
        if constexpr (requires { add(builder, node, operation); }) {
          add(builder, node, operation);
        } else {
          unsupported("no step for ", graph::name_of(node->op));
        }
      },
      node->op);
}

}  // namespace kaon::plan
