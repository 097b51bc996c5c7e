// Views and Concat.
#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "graph/builder_internal.h"
#include "graph/elements.h"

namespace kaon::graph {
namespace {

// Each slice of a Concat looks at its parts in turn.
constexpr std::size_t kMaxPartsToSearch = 256;

// A step longer than any axis takes one element at most, whatever its length.
std::int64_t multiply_steps(std::int64_t a, std::int64_t b) {
  std::int64_t step = 0;
  if (__builtin_mul_overflow(a, b, &step)) return kMaxAxisSize;
  return std::clamp(step, -kMaxAxisSize, kMaxAxisSize);
}

bool differ_only_in_units(const Dims& a, const Dims& b) {
  const auto kept = std::views::filter([](const Dim& size) { return size.constant() != 1; });
  return std::ranges::equal(a | kept, b | kept);
}

// A slice of constant bounds may be read at load, before any requirement is tested.
void check_within(const op::Slice& slice, const Dim& count, const Dim& length) {
  if (!slice.start.is_constant() || !length.is_constant() || count.constant().value_or(0) <= 0) return;
  for (const Dim& index : {slice.start, slice.start + (count - 1) * slice.step}) {
    if (index.constant_term() < 0 || index.constant_term() >= length.constant_term()) {
      invalid_model("a slice reaches index ", index, " of an axis of size ", length);
    }
  }
}

}  // namespace

Value Builder::reshape(Value x, Dims shape) {
  if (shape == x->shape) return x;
  Dims given = x->shape;
  graph_.symbols.simplify_in_place(shape);
  graph_.symbols.simplify_in_place(given);
  if (!differ_only_in_units(shape, given)) {
    require_sizes(shape);
    require_equal(product(given), product(shape), "the element count of the reshaped tensor");
    graph_.symbols.simplify_in_place(shape);
    graph_.symbols.simplify_in_place(given);
  }
  if (given == shape) return x;
  if (x->is<op::Reshape>()) {
    x = x->input();
    if (shape_of(x) == shape) return x;
  }

  if (is_small(shape)) {
    if (const auto* sizes = x->as<op::Sizes>()) return sizes_as(sizes->elements, std::move(shape), x->type);
    if (const TensorPointer data = stored_data(x)) {
      return constant(Tensor(TensorView(x->type, data->data(), constant_shape(shape))));
    }
  }
  if (const Descent descent(*this); descent.allowed()) {
    if (const Value result = x->is<op::Gather>() ? reshape_gather(x, shape) : nullptr) return result;
    if (const Value result = x->is<op::Broadcast>() ? reshape_broadcast(x, shape) : nullptr) return result;
  }
  return emit(op::Reshape{}, {x}, x->type, std::move(shape));
}

// Regrouping only the axes that come from the indices is regrouping the indices.
Value Builder::reshape_gather(Value gather, const Dims& shape) {
  const Value data = gather->input(0);
  const Value indices = gather->input(1);
  const int axis = gather->as<op::Gather>()->axis;
  const int trailing = data->rank() - axis - 1;
  if (std::ssize(shape) < axis + trailing) return nullptr;
  Dims groups(shape.begin() + axis, shape.end() - trailing);
  if (splice(shape_of(data), axis, axis + 1, groups) != shape) return nullptr;
  if (!same(product(groups), indices->element_count())) return nullptr;
  const Values inputs{data, reshape(indices, std::move(groups))};
  // It is still the work of the Gather, and its errors are the Gather's.
  Origin outer = std::exchange(origin_, gather->origin);
  const Value result = emit(gather->op, inputs, gather->type, shape);
  origin_ = std::move(outer);
  return result;
}

Value Builder::reshape_broadcast(Value broadcast, const Dims& shape) {
  const Dims wide = shape_of(broadcast);
  if (!differ_only_in_units(wide, shape)) return nullptr;
  Dims narrow = shape;
  std::size_t axis = 0;
  for (Dim& size : narrow) {
    if (size == 1) continue;
    while (wide[axis] == 1) ++axis;
    size = broadcast->input()->shape[axis++];
  }
  return this->broadcast(reshape(broadcast->input(), std::move(narrow)), shape);
}

Value Builder::with_rank(Value x, std::size_t rank) {
  if (x->shape.size() == rank) return x;
  return reshape(x, splice(x->shape, 0, 0, Dims(rank - x->shape.size(), 1)));
}

Value Builder::unsqueeze(Value x, int axis) {
  check_axis(axis, x->rank() + 1);
  return reshape(x, splice(x->shape, axis, axis, Dims{1}));
}

Value Builder::squeeze(Value x, int axis) {
  check_axis(axis, x->rank());
  if (x->shape[axis] != 1) require_equal(x->shape[axis], 1, text("squeezed axis ", axis));
  return reshape(x, splice(x->shape, axis, axis + 1, {}));
}

Value Builder::transpose(Value x, const std::vector<int>& order) {
  if (!std::ranges::is_permutation(order, std::views::iota(0, x->rank()))) {
    invalid_model(Dims(order.begin(), order.end()), " is not an order of ", x->rank(), " axes");
  }
  std::vector<int> merged = order;
  if (const auto* inner = x->as<op::Transpose>()) {
    for (int& axis : merged) axis = inner->order[axis];
    x = x->input();
  }
  Dims shape;
  shape.reserve(merged.size());
  bool moves_data = false;
  int previous = -1;
  for (const int axis : merged) {
    shape.push_back(simplify(x->shape[axis]));
    if (shape.back() == 1) continue;
    moves_data = moves_data || axis < previous;
    previous = axis;
  }
  if (!moves_data) return reshape(x, std::move(shape));
  if (const Value folded = fold_transpose(x, merged, shape)) return folded;
  return emit(op::Transpose{std::move(merged)}, {x}, x->type, std::move(shape));
}

Value Builder::move_axis(Value x, int from, int to) {
  check_axis(from, x->rank());
  check_axis(to, x->rank());
  std::vector<int> order = identity_order(x->rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(x, order);
}

Value Builder::slice(Value x, int axis, const Dim& start, const Dim& count, std::int64_t step) {
  check_axis(axis, x->rank());
  if (step == 0) invalid_model("the step of a slice is 0");
  op::Slice part{axis, simplify(start), multiply_steps(step, 1)};
  if (const auto* inner = x->as<op::Slice>(); inner != nullptr && inner->axis == axis) {
    part = {axis, simplify(inner->start) + part.start * inner->step, multiply_steps(step, inner->step)};
    x = x->input();
  }
  Dims shape = shape_of(x);
  const Dim length = std::exchange(shape[axis], simplify(count));
  if (shape[axis] == 0) part.start = 0;
  if (shape[axis] == 0 || shape[axis] == 1) part.step = 1;
  if (part.start == 0 && part.step == 1 && length == shape[axis]) return x;
  check_within(part, shape[axis], length);
  if (const Value folded = fold_slice(x, part, shape)) return folded;

  if (const Descent descent(*this); descent.allowed()) {
    if (const auto* concat = x->as<op::Concat>();
        concat != nullptr && concat->axis == axis && part.step == 1) {
      if (const Value result = slice_concat(x, part.start, shape[axis])) return result;
    }
    if (x->is<op::Broadcast>()) {
      const Value narrow = x->input();
      if (same(narrow->shape[axis], 1)) return broadcast(narrow, std::move(shape));
      if (same(narrow->shape[axis], length)) {
        return broadcast(slice(narrow, axis, part.start, count, part.step), std::move(shape));
      }
    }
  }
  return emit(std::move(part), {x}, x->type, std::move(shape));
}

Value Builder::slice_concat(Value concat, const Dim& start, const Dim& count) {
  if (concat->inputs.size() > kMaxPartsToSearch) return nullptr;
  const int axis = concat->as<op::Concat>()->axis;
  Dim offset = start;
  for (const Value part : concat->inputs) {
    if (!known_at_most(0, offset)) break;
    const Dim length = simplify(part->shape[axis]);
    if (known_at_most(offset + count, length)) return slice(part, axis, offset, count);
    offset = offset - length;
  }
  return nullptr;
}

Value Builder::broadcast(Value x, Dims shape) {
  if (shape == x->shape) return x;
  if (x->shape.size() > shape.size()) invalid_model("shape ", shape_of(x), " does not broadcast to ", shape);
  require_sizes(shape);
  x = with_rank(x, shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Dim given = simplify(x->shape[axis]);
    const Dim expected = simplify(shape[axis]);
    if (given == 1 || given == expected) continue;
    if (graph_.symbols.is_required(Requirement::Kind::Broadcastable, given, expected)) continue;
    require(Requirement::Kind::Broadcastable, given, expected,
            text("axis ", axis, " of a broadcast operand"));
  }
  shape = graph_.symbols.simplify(std::move(shape));
  x = x->unbroadcast();
  if (shape_of(x) == shape) return x;
  if (const Value folded = fold_broadcast(x, shape)) return folded;
  return emit(op::Broadcast{}, {x}, x->type, std::move(shape));
}

Value Builder::concat(const Values& parts, int axis) {
  if (parts.empty()) invalid_model("there is nothing to concatenate");
  check_axis(axis, parts[0]->rank());
  Dims shape = parts[0]->shape;
  Values kept;
  Dims lengths;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::string name = "input " + std::to_string(index);
    check_type(parts[index], parts[0]->type, name);
    if (axis < parts[index]->rank()) shape[axis] = simplify(parts[index]->shape[axis]);
    const Value part = require_shape(parts[index], shape, name);
    if (shape[axis] == 0) continue;
    kept.push_back(part);
    lengths.push_back(shape[axis]);
  }
  if (kept.size() <= 1) return kept.empty() ? parts[0] : kept[0];
  shape[axis] = sum(lengths);
  shape = graph_.symbols.simplify(std::move(shape));
  if (const Value folded = fold_concat(kept, axis, shape)) return folded;
  return emit(op::Concat{axis}, std::move(kept), parts[0]->type, std::move(shape));
}

}  // namespace kaon::graph
