// Operations that take or give positions.
#include <algorithm>

#include "base/type_traits.h"
#include "graph/builder_internal.h"
#include "graph/elements.h"

namespace kaon::graph {
namespace {

Value as_indices(Builder& b, Value indices) {
  if (!is_integer(indices->type))
    invalid_model("the indices are ", indices->type, ", expected an integer type");
  return b.cast(indices, DataType::Int64);
}

struct Progression {
  std::int64_t first;
  std::int64_t last;
  std::int64_t step;
};

// The indices, if they are evenly spaced constants that all count from the same end.
std::optional<Progression> as_progression(Value indices) {
  if (indices->is<op::Iota>() && indices->is_constant) return {{0, indices->shape[0].constant_term() - 1, 1}};
  const TensorPointer data = stored_data(indices);
  if (!data || data->size() == 0) return std::nullopt;
  const auto values = data->values<std::int64_t>();
  const auto same_end = [&](std::int64_t index) { return (index < 0) == (values[0] < 0); };
  if (!std::ranges::all_of(values, same_end)) return std::nullopt;
  const std::int64_t step = values.size() > 1 ? values[1] - values[0] : 1;
  const auto breaks_step = [step](std::int64_t a, std::int64_t b) { return b - a != step; };
  if (step == 0 || std::ranges::adjacent_find(values, breaks_step) != values.end()) return std::nullopt;
  return {{values.front(), values.back(), step}};
}

}  // namespace

Value Builder::gather(Value data, Value indices, int axis) {
  check_axis(axis, data->rank());
  indices = as_indices(*this, indices);
  Dims shape = splice(shape_of(data), axis, axis + 1, shape_of(indices));
  if (const Value folded = fold_gather(data, indices, axis, shape)) return folded;
  if (const Value sliced = gather_as_slice(data, indices, axis, shape)) return sliced;
  return emit(op::Gather{axis}, {data, indices}, data->type, std::move(shape));
}

Value Builder::gather_as_slice(Value data, Value indices, int axis, const Dims& shape) {
  const std::optional<Progression> positions = as_progression(indices);
  if (!positions) return nullptr;
  const auto [first, last, step] = *positions;
  const Dim length = data->shape[axis];
  require_index(first < 0 ? std::min(first, last) : std::max(first, last), length);
  return reshape(slice(data, axis, first < 0 ? length + first : first, indices->element_count(), step),
                 shape);
}

Value Builder::scatter(Value data, Value indices, Value updates, Combine combine) {
  check_axis(0, data->rank());
  check_type(updates, data->type, "the updates");
  check_accepted(combine == Combine::Assign || accepts(scalar_op_of(combine), data->type), "this scatter",
                 data->type);
  indices = as_indices(*this, indices);
  updates = require_shape(updates, splice(data->shape, 0, 1, indices->shape), "the updates");
  return emit(op::Scatter{combine}, {data, indices, updates}, data->type, data->shape);
}

Value Builder::wrap_index(Value indices, const Dim& size) {
  indices = as_indices(*this, indices);
  if (const auto* inner = indices->as<op::WrapIndex>(); inner != nullptr && same(inner->size, size))
    return indices;
  if (indices->is<op::Iota>() && known_at_most(simplify(indices->shape[0]), simplify(size))) return indices;

  if (std::optional<Dims> elements = indices->is_constant ? elements_at_hand(indices) : std::nullopt) {
    for (Dim& index : *elements) {
      require_index(index.constant_term(), size);
      if (index.constant_term() < 0) index = index + size;
    }
    return sizes(*std::move(elements), indices->shape);
  }

  const Dims shape = indices->shape;
  if (indices->is<op::Broadcast>()) {
    // An axis that may be empty stays: with no indices left, none is out of range.
    const Value source = indices->input();
    Dims narrow = shape_of(indices);
    for (std::size_t axis = 0; axis < narrow.size(); ++axis) {
      if (same(source->shape[axis], 1) && known_less(0, narrow[axis])) narrow[axis] = 1;
    }
    indices = broadcast(source, std::move(narrow));
  }
  return broadcast(emit(op::WrapIndex{size}, {indices}, DataType::Int64, indices->shape), shape);
}

Value Builder::compact(Value mask) {
  check_type(mask, DataType::Bool, "the mask");
  if (mask->rank() != 1) invalid_model("the rank of the mask is ", mask->rank(), ", expected 1");
  if (const TensorPointer data = evaluate(mask)) {
    Dims positions;
    const auto values = data->values<bool>();
    for (std::int64_t position = 0; position < std::ssize(values); ++position) {
      if (values[position]) positions.emplace_back(position);
    }
    return sizes(std::move(positions));
  }
  const Value count = reduce(Combine::Sum, cast(mask, DataType::Int64), {0});
  return emit(op::Compact{}, {mask}, DataType::Int64, read_elements(count, {0, kMaxAxisSize}));
}

}  // namespace kaon::graph
