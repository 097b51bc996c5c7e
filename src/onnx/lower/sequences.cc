// A sequence is a list of values while its length is known, and packed into two tensors once it is not.
#include <algorithm>

#include "onnx/loop_builder.h"
#include "onnx/lower/common.h"
#include "onnx/sequence.h"

namespace kaon::onnx {
namespace {

// A longer list would make the graph grow with the data.
constexpr std::int64_t kMaxListedParts = 256;

Value give(NodeContext& node, Sequence sequence) {
  node.set_output(0, as_operand(std::move(sequence)));
  return nullptr;
}

Value empty(NodeContext& node, Builder&) {
  return give(node, {node.type_attribute("dtype", DataType::Float32), Values()});
}

Value construct(NodeContext& node, Builder&) {
  const DataType type = node.input_type(0);
  for (std::size_t i = 1; i < node.input_count(); ++i) {
    if (node.input_type(i) != type)
      invalid_model("input ", i, " is ", node.input_type(i), ", expected ", type);
  }
  return give(node, {type, node.inputs()});
}

Value length(NodeContext& node, Builder& b) { return b.size(as_sequence(node.operand(0)).length()); }

// Input `index` as a position from the start, which is at most `last`; that is also the default. It is a
// constant if the sequence cannot be packed.
Dim position_of(NodeContext& node, Builder& b, std::size_t index, const Dim& last) {
  const Sequence& sequence = as_sequence(node.operand(0));
  constexpr graph::Interval kRange = {-graph::kMaxAxisSize, graph::kMaxAxisSize};
  Dim position = node.has_input(index) ? only_size(node.sizes_input(index, kRange), "the position") : last;
  if (!sequence.can_pack()) position = node.structural_size(position, "the position");
  b.require_at_most(position, last, "the position");
  b.require_at_most(-position, sequence.length(), "the position from the end");
  if (!node.has_input(index)) b.require_at_most(-position, 0, "the number of tensors that are missing");
  return node.has_input(index) ? select(less(position, 0), position + sequence.length(), position) : position;
}

Value at(NodeContext& node, Builder& b) {
  const Sequence& sequence = as_sequence(node.operand(0));
  Value item = nullptr;
  if (sequence.items && (!sequence.can_pack() || node.region().known(node.input(1)))) {
    item = (*sequence.items)[position_of(node, b, 1, sequence.length() - 1).constant_term()];
  } else {
    item = sequence.pack(b).at(b, as_scalar(b, node.input(1)));
  }
  node.set_output(0, TypedValue{item, sequence.type});
  return nullptr;
}

Value insert(NodeContext& node, Builder& b) {
  const Sequence& sequence = as_sequence(node.operand(0));
  return give(node,
              inserted(b, sequence, position_of(node, b, 2, sequence.length()), as_tensor(node.operand(1))));
}

Value erase(NodeContext& node, Builder& b) {
  const Sequence& sequence = as_sequence(node.operand(0));
  const Dim position = position_of(node, b, 1, sequence.length() - 1);
  if (!sequence.items || !position.is_constant()) {
    return give(node, {sequence.type, std::nullopt, sequence.pack(b).without(b, position)});
  }
  Values items = *sequence.items;
  items.erase(items.begin() + position.constant_term());
  return give(node, {sequence.type, std::move(items)});
}

// One sequence for each tensor that `items_at` gives at a position. The position is an int64 of rank 0.
Operands generate(Region& outer, const Dim& length, const std::vector<DataType>& types,
                  const std::function<Operands(Region&, Value position)>& items_at) {
  Operands sequences;
  for (const DataType type : types) sequences.push_back(as_operand(Sequence{type, Values()}));
  const auto extend = [&](Region& region, Value position, Operands so_far) {
    const Operands items = items_at(region, position);
    for (std::size_t i = 0; i < so_far.size(); ++i) {
      const Sequence& sequence = as_sequence(so_far[i]);
      so_far[i] = as_operand(inserted(region.builder(), sequence, sequence.length(), as_tensor(items[i])));
    }
    return Iteration{std::move(so_far)};
  };
  Builder& b = outer.builder();
  const std::optional<std::int64_t> count = b.simplify(length).constant();
  if (!count || *count > kMaxListedParts)
    return build_loop(outer, b.size(length), nullptr, sequences, extend);
  for (std::int64_t i = 0; i < *count; ++i)
    sequences = extend(outer, b.size(i), std::move(sequences)).carried;
  return sequences;
}

Value captured(Region& region, NodeContext& node, Value x) {
  return as_tensor(region.capture(TypedValue{x, x->type}, node.region())).value;
}

// The length of each part, as an int64 vector.
Value part_lengths(NodeContext& node, Builder& b, const Dim& total) {
  if (node.input(1)->rank() != 0) {
    const Value lengths = b.cast(node.input(1, 1), DataType::Int64);
    b.require_equal(b.read_elements(b.reduce(Combine::Sum, lengths, {0}))[0], total, "the sum of the parts");
    return lengths;
  }
  const Dim most = node.sizes_input(1, {1, graph::kMaxAxisSize})[0];
  b.require_at_most(1, most, "the least length of a part");
  const Formula starts = positions(b, ceil_div(total, most), 0, 1) * most;
  return (starts.like(total) - starts).at_most(most);
}

bool is_all_ones(Builder& b, Value x) {
  return x->rank() == 1 && x->is<graph::op::Broadcast>() && b.known_elements(x->input()) == Dims{1};
}

Value split(NodeContext& node, Builder& b) {
  const auto [x, type] = as_tensor(node.operand(0));
  const int axis = node.axis_attribute("axis", 0, x->rank());
  const Dim total = size_of_axis(b, x, axis);
  // PyTorch's repeat_interleave splits so, and its loop needs the parts' shapes.
  const bool by_ones = node.has_input(1) && is_all_ones(b, node.input(1));
  if (by_ones) b.require_equal(node.input(1)->shape[0], total, "the sum of the parts");
  const Value lengths = node.has_input(1) && !by_ones ? part_lengths(node, b, total) : nullptr;
  const auto part_at = [&, x = x, type = type](Region& region, Value position) -> Operands {
    Builder& inner = region.builder();
    const Value whole = captured(region, node, x);
    if (lengths == nullptr) {
      const Value part = inner.gather(whole, position, axis);
      return {TypedValue{by_ones || node.flag("keepdims", true) ? inner.unsqueeze(part, axis) : part, type}};
    }
    const auto read = [&](Value all) {
      return inner.read_elements(inner.gather(captured(region, node, all), position, 0), kAnySize)[0];
    };
    const Dim count = read(lengths), end = read(b.cumulate(Cumulation::Sum, lengths, 0));
    inner.require_at_most(end, total, "the end of a part");
    inner.require_at_most(count, end, "the length of a part");
    return {TypedValue{inner.slice(whole, axis, end - count, count), type}};
  };
  node.set_outputs(generate(node.region(), lengths != nullptr ? lengths->shape[0] : total, {type}, part_at));
  return nullptr;
}

Value map(NodeContext& node, Builder& b) {
  const Dim length = as_sequence(node.operand(0)).length();
  for (std::size_t i = 1; i < node.input_count(); ++i) {
    if (!std::holds_alternative<SequencePointer>(node.operand(i))) continue;
    b.require_equal(as_sequence(node.operand(i)).length(), length, text("the length of input ", i));
  }
  std::vector<DataType> types;
  for (const proto::ValueInfo& output : node.graph_attribute("body").outputs) {
    types.push_back(to_data_type(output.type.element_type));
  }
  const auto apply_at = [&](Region& region, Value position) {
    const graph::TensorPointer known = region.known(position);
    Operands arguments;
    for (std::size_t i = 0; i < node.input_count(); ++i) {
      Operand& argument = arguments.emplace_back(region.capture(node.operand(i), node.region()));
      if (!std::holds_alternative<SequencePointer>(argument)) continue;
      const Sequence& sequence = as_sequence(argument);
      argument =
          TypedValue{known && sequence.items ? (*sequence.items)[known->values<std::int64_t>()[0]]
                                             : sequence.pack(region.builder()).at(region.builder(), position),
                     sequence.type};
    }
    return node.lower_subgraph("body", region, std::move(arguments));
  };
  node.set_outputs(generate(node.region(), length, types, apply_at));
  return nullptr;
}

// Along the first axis, after `axis` is moved or added there.
Value join_packed(NodeContext& node, Builder& b, int axis, bool adds_axis) {
  const PackedSequence packed = as_sequence(node.operand(0)).pack(b);
  if (const Value all = packed.stacked(b)) {
    if (adds_axis) return all;
    const Value moved = b.move_axis(all, axis + 1, 1);
    return b.reshape(moved, joined({moved->shape[0] * moved->shape[1]}, subshape(moved->shape, 2)));
  }
  const auto append = [&](Region& region, Value position, const Operands&) {
    Builder& inner = region.builder();
    const Value item =
        as_sequence(region.capture(node.operand(0), node.region())).pack(inner).at(inner, position);
    return Iteration{{},
                     {hold(inner, adds_axis ? inner.unsqueeze(item, 0) : inner.move_axis(item, axis, 0))}};
  };
  return as_tensor(build_loop(node.region(), b.size(packed.length()), nullptr, {}, append)[0]).value;
}

Value join(NodeContext& node, Builder& b) {
  const Sequence& sequence = as_sequence(node.operand(0));
  b.require_at_most(1, sequence.length(), "the least length of the sequence");
  const bool adds_axis = node.flag("new_axis");
  const auto rank = sequence.items ? sequence.items->front()->shape.size() : sequence.pack(b).shape.size();
  const int axis = node.axis_attribute("axis", std::nullopt, static_cast<int>(rank) + (adds_axis ? 1 : 0));
  Values items = sequence.items.value_or(Values());
  for (Value& item : items) item = adds_axis ? b.unsqueeze(item, axis) : item;
  const Value whole =
      sequence.items ? b.concat(items, axis) : b.move_axis(join_packed(node, b, axis, adds_axis), 0, axis);
  node.set_output(0, TypedValue{whole, sequence.type});
  return nullptr;
}

}  // namespace

Family sequence_family() {
  return {"Sequences",
          {
              {kOnnx, "ConcatFromSequence", 11, join},
              {kOnnx, "SequenceAt", 11, at},
              {kOnnx, "SequenceConstruct", 11, construct},
              {kOnnx, "SequenceEmpty", 11, empty},
              {kOnnx, "SequenceErase", 11, erase},
              {kOnnx, "SequenceInsert", 11, insert,
               "If the length varies or passes 1024, the tensors have one rank."},
              {kOnnx, "SequenceLength", 11, length},
              {kOnnx, "SequenceMap", 17, map},
              {kOnnx, "SplitToSequence", 11, split},
          }};
}

}  // namespace kaon::onnx
