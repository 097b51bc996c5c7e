#include "onnx/sequence.h"

#include <algorithm>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

Value table_row(Builder& b, const Dim& start, Value item) {
  return b.sizes(joined({start}, item->shape), {1, item->rank() + 1});
}

// Where a tensor starts, or all of them end.
Dim start_of(Builder& b, const PackedSequence& sequence, const Dim& position) {
  Dim total = sequence.elements->shape[0];
  if (b.same(position, sequence.length())) return total;
  if (position == 0) return 0;
  const Value starts = b.concat({pick(b, sequence.table, 1, 0), b.sizes({total})}, 0);
  return b.read_elements(b.gather(starts, b.size(position), 0), kAnySize)[0];
}

// `sequence` with the tensors in [first, last) replaced by `item`, or by nothing if that is null.
PackedSequence spliced(Builder& b, PackedSequence sequence, const Dim& first, const Dim& last, Value item) {
  const Dim begin = start_of(b, sequence, first), end = start_of(b, sequence, last);
  Values elements{b.slice(sequence.elements, 0, 0, begin)};
  Values rows{b.slice(sequence.table, 0, 0, first)};
  Dims shift(sequence.shape.size() + 1, 0);
  shift[0] = begin - end;
  if (item != nullptr) {
    elements.push_back(flattened(b, item));
    rows.push_back(table_row(b, begin, item));
    shift[0] = shift[0] + item->element_count();
  }
  elements.push_back(b.slice(sequence.elements, 0, end, sequence.elements->shape[0] - end));
  rows.push_back(b.add(b.slice(sequence.table, 0, last, sequence.length() - last), b.sizes(shift)));
  return {b.concat(elements, 0), b.concat(rows, 0), std::move(sequence.shape)};
}

[[noreturn]] void refuse_ranks() {
  unsupported("the tensors of a sequence must have one rank, unless its length is known at load");
}

}  // namespace

PackedSequence PackedSequence::of(Builder& b, const Values& items, DataType type, graph::PartialShape shape) {
  Values elements{b.constant(Tensor(type, {0}))};
  Values rows{b.constant(Tensor(DataType::Int64, {0, std::ssize(shape) + 1}))};
  Dim start = 0;
  for (const Value item : items) {
    if (!keep_shared(b, shape, partial(item->shape))) refuse_ranks();
    elements.push_back(flattened(b, item));
    rows.push_back(table_row(b, start, item));
    start = start + item->element_count();
  }
  return {b.concat(elements, 0), b.concat(rows, 0), std::move(shape)};
}

Value PackedSequence::stacked(Builder& b) const {
  Dims sizes{length()};
  for (const std::optional<Dim>& size : shape) {
    if (!size) return nullptr;
    sizes.push_back(*size);
  }
  return b.reshape(elements, std::move(sizes));
}

Value PackedSequence::at(Builder& b, Value position) const {
  if (const Value all = stacked(b)) return b.gather(all, position, 0);
  const Dims row = b.read_elements(b.gather(table, position, 0), kAnySize);
  Dims sizes;
  for (const std::optional<Dim>& size : shape) sizes.push_back(size.value_or(row[1 + sizes.size()]));
  return b.reshape(b.slice(elements, 0, row[0], graph::product(sizes)), sizes);
}

PackedSequence PackedSequence::with(Builder& b, const Dim& position, Value item) const {
  PackedSequence wider = *this;
  if (!keep_shared(b, wider.shape, partial(item->shape))) refuse_ranks();
  return spliced(b, std::move(wider), position, position, item);
}

PackedSequence PackedSequence::without(Builder& b, const Dim& position) const {
  return spliced(b, *this, position, position + 1, nullptr);
}

bool Sequence::can_pack() const {
  if (!items) return true;
  return !items->empty() &&
         std::ranges::all_of(*items, [&](Value item) { return item->rank() == items->front()->rank(); });
}

PackedSequence Sequence::pack(Builder& b) const {
  if (packed) return *packed;
  if (items.value().empty()) invalid_model("the sequence is empty");
  return PackedSequence::of(b, *items, held_as(type), partial(items->front()->shape));
}

const Sequence& as_sequence(const Operand& operand) {
  if (const auto* sequence = std::get_if<SequencePointer>(&operand)) return **sequence;
  if (const auto* missing = std::get_if<Unavailable>(&operand)) throw Error(missing->reason);
  invalid_model("a sequence is expected");
}

Sequence inserted(Builder& b, const Sequence& sequence, const Dim& position, TypedValue item) {
  if (item.type != sequence.type) invalid_model("the tensor is ", item.type, ", expected ", sequence.type);
  // Each insertion copies a list, so a long one is packed.
  constexpr std::size_t kMostListed = 1024;
  const bool is_long = sequence.items && sequence.items->size() >= kMostListed && sequence.can_pack() &&
                       sequence.items->front()->rank() == item.value->rank();
  if (!sequence.items || is_long || (!position.is_constant() && !sequence.items->empty())) {
    return {sequence.type, std::nullopt, sequence.pack(b).with(b, position, item.value)};
  }
  Values items = *sequence.items;
  items.insert(items.begin() + position.constant().value_or(0), item.value);
  return {sequence.type, std::move(items)};
}

graph::PartialShape partial(const Dims& shape) { return {shape.begin(), shape.end()}; }

bool keep_shared(const Builder& b, graph::PartialShape& shared, const graph::PartialShape& other) {
  if (shared.size() != other.size()) return false;
  for (std::size_t axis = 0; axis < shared.size(); ++axis) {
    std::optional<Dim>& size = shared[axis];
    const std::optional<Dim>& other_size = other[axis];
    if (size && !(other_size && b.same(*size, *other_size))) size.reset();
  }
  return true;
}

}  // namespace kaon::onnx
