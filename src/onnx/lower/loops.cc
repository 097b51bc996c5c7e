// Loop and Scan.
#include <algorithm>

#include "onnx/loop_builder.h"
#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

Operands operands_between(const NodeContext& node, std::size_t first, std::size_t end) {
  Operands operands;
  for (std::size_t i = first; i < end; ++i) operands.push_back(node.operand(i));
  return operands;
}

// The body's first results are carried on, and the others are stacked.
Iteration carry_and_stack(Builder& b, std::span<const Operand> results, std::size_t carried) {
  if (results.size() < carried) {
    invalid_model("the body gives ", results.size(), " values, but ", carried, " are carried");
  }
  Iteration iteration{Operands(results.begin(), results.begin() + static_cast<std::ptrdiff_t>(carried))};
  for (const Operand& result : results.subspan(carried)) {
    iteration.appended.push_back({b.unsqueeze(as_tensor(result).value, 0), as_tensor(result).type});
  }
  return iteration;
}

Value loop(NodeContext& node, Builder& b) {
  const proto::Graph& body = node.graph_attribute("body");
  const Operands initial = operands_between(node, 2, node.input_count());
  if (body.inputs.size() < 2 + initial.size() || body.outputs.empty()) {
    invalid_model("the body has ", body.inputs.size(), " inputs and ", body.outputs.size(),
                  " outputs, expected at least ", 2 + initial.size(), " and ", 1 + initial.size());
  }
  if (node.has_input(0) && !is_integer(node.input_type(0))) {
    invalid_model("the trip count is ", node.input_type(0), ", expected int64");
  }
  const Value trips =
      node.has_input(0) ? b.cast(as_scalar(b, node.input(0)), DataType::Int64) : b.size(INT64_MAX);
  const Value starts = node.has_input(1) ? as_condition(b, node.input(1)) : nullptr;

  const auto lower_body = [&](Region& region, Value number, Operands arguments) {
    Builder& inner = region.builder();
    // A body may take these two as vectors of one element.
    const auto as_declared = [&](Value scalar, std::size_t input) {
      const auto& shape = body.inputs[input].type.shape;
      return hold(inner, shape && shape->size() == 1 ? inner.unsqueeze(scalar, 0) : scalar);
    };
    arguments.insert(arguments.begin(),
                     {as_declared(number, 0), as_declared(inner.scalar(1, DataType::Bool), 1)});
    const Operands results = node.lower_subgraph("body", region, std::move(arguments));
    Iteration iteration = carry_and_stack(inner, std::span(results).subspan(1), initial.size());
    iteration.goes_on = as_condition(inner, as_tensor(results[0]).value);
    return iteration;
  };
  node.set_outputs(build_loop(node.region(), trips, starts, initial, lower_body));
  return nullptr;
}

// An attribute with one entry for each of `count` inputs or outputs, all 0 if it is not set.
Ints one_for_each(const NodeContext& node, std::string_view name, std::size_t count) {
  Ints values = node.ints_attribute(name, Ints(count, 0));
  if (values.size() != count) invalid_model(name, " has ", values.size(), " entries, expected ", count);
  return values;
}

// `operands` are the states, then the tensors to scan along axis 0, one for each of `backwards`.
Operands scan_rows(NodeContext& node, Region& outer, const Dim& length, const Operands& operands,
                   const Ints& backwards) {
  const Operands states(operands.begin(), operands.end() - std::ssize(backwards));
  const auto lower_body = [&](Region& region, Value number, Operands arguments) {
    Builder& b = region.builder();
    for (const std::int64_t is_backward : backwards) {
      const auto [rows, type] = as_tensor(operands[arguments.size()]);
      const Value position = is_backward != 0 ? b.sub(b.size(length - 1), number) : number;
      arguments.emplace_back(TypedValue{b.gather(region.body().capture(rows), position, 0), type});
    }
    Iteration iteration = carry_and_stack(b, node.lower_subgraph("body", region, arguments), states.size());
    for (std::size_t i = 0; i < states.size(); ++i) {
      const auto [next, type] = as_tensor(iteration.carried[i]);
      const Dims& shape = as_tensor(arguments[i]).value->shape;
      require_shape(b, next, shape, text("the new state ", i));
      iteration.carried[i] = TypedValue{b.reshape(next, shape), type};
    }
    return iteration;
  };
  return build_loop(outer, outer.builder().size(length), nullptr, states, lower_body);
}

std::size_t scanned_count(const NodeContext& node, std::size_t operands) {
  const std::int64_t count = node.int_attribute("num_scan_inputs");
  if (count < 1 || std::cmp_greater(count, operands)) {
    invalid_model("num_scan_inputs is ", count, ", expected 1 to ", operands);
  }
  return count;
}

Value scan(NodeContext& node, Builder& b) {
  Operands operands = operands_between(node, 0, node.input_count());
  const std::size_t scanned = scanned_count(node, operands.size()), states = operands.size() - scanned;
  const Ints input_axes = one_for_each(node, "scan_input_axes", scanned);
  Dim length;
  for (std::size_t i = 0; i < scanned; ++i) {
    const auto [x, type] = as_tensor(operands[states + i]);
    const Value rows = b.move_axis(x, to_axis(input_axes[i], x->rank()), 0);
    if (i == 0) length = rows->shape[0];
    b.require_equal(rows->shape[0], length, text("the length of scanned input ", i));
    operands[states + i] = TypedValue{rows, type};
  }
  Operands results = scan_rows(node, node.region(), b.simplify(length), operands,
                               one_for_each(node, "scan_input_directions", scanned));

  const Ints output_axes = one_for_each(node, "scan_output_axes", results.size() - states);
  const Ints backwards = one_for_each(node, "scan_output_directions", output_axes.size());
  for (std::size_t i = 0; i < output_axes.size(); ++i) {
    Value& rows = std::get<TypedValue>(results[states + i]).value;
    rows = b.move_axis(backwards[i] != 0 ? reversed(b, rows, 0) : rows, 0,
                       to_axis(output_axes[i], rows->rank()));
  }
  node.set_outputs(std::move(results));
  return nullptr;
}

// In opset 8 every input has a batch axis first, and each entry of the batch has a length of its own.
Value batched_scan(NodeContext& node, Builder& b) {
  const Operands operands = operands_between(node, 1, node.input_count());
  const std::size_t scanned = scanned_count(node, operands.size()), states = operands.size() - scanned;
  require_min_rank(node.input(1 + states), 2, "a scanned input");
  const Dims leading = subshape(b.shape_of(node.input(1 + states)), 0, 2);
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    if (!node.has_input(i)) continue;
    const int shared = i > states ? 2 : 1;
    require_min_rank(node.input(i), shared, text("input ", i));
    for (int axis = 0; axis < shared; ++axis) {
      b.require_equal(node.input(i)->shape[axis], leading[axis], text("axis ", axis, " of input ", i));
    }
  }
  const auto scan_entry = [&](Region& region, Value number, const Operands&) {
    Builder& inner = region.builder();
    const auto entry_of = [&](Value batch) { return inner.gather(region.body().capture(batch), number, 0); };
    const Dim length =
        node.has_input(0) ? inner.read_elements(entry_of(node.input(0, 1)), kAnySize)[0] : leading[1];
    inner.require_at_most(length, leading[1], "a sequence's length");
    Operands entries;
    for (const Operand& operand : operands) {
      entries.emplace_back(TypedValue{entry_of(as_tensor(operand).value), as_tensor(operand).type});
    }
    Operands results = scan_rows(node, region, length, entries, one_for_each(node, "directions", scanned));
    for (Operand& result : std::span(results).subspan(states)) {
      Value& rows = std::get<TypedValue>(result).value;
      rows = pad_axis(inner, rows, 0, 0, leading[1] - length, inner.scalar(0, rows->type));
    }
    return carry_and_stack(inner, results, 0);
  };
  node.set_outputs(build_loop(node.region(), b.size(leading[0]), nullptr, {}, scan_entry));
  return nullptr;
}

}  // namespace

Family loop_family() {
  return {"Loops",
          {
              {kOnnx, "Loop", 1, loop, "A carried value keeps its rank."},
              {kOnnx, "Scan", 8, batched_scan},
              {kOnnx, "Scan", 9, scan},
          }};
}

}  // namespace kaon::onnx
