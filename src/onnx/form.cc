#include "onnx/form.h"

#include <algorithm>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

const Operand& content_of(const Operand& operand) {
  const auto* optional = std::get_if<OptionalPointer>(&operand);
  return *(optional != nullptr ? &(*optional)->content : &operand);
}

Value take(std::span<const Value>& parts) {
  const Value first = parts.front();
  parts = parts.subspan(1);
  return first;
}

}  // namespace

void Form::include_kind(Kind kind, DataType type) {
  if (kind_ != Kind::Nothing && kind != kind_) invalid_model("a value is both a tensor and a sequence");
  if (kind_ != Kind::Nothing && type != type_) invalid_model("a value is both ", type_, " and ", type);
  kind_ = kind;
  type_ = type;
}

bool Form::include_shape(const graph::PartialShape& shape, const Builder& b, int symbols) {
  if (shape_) return keep_shared(b, *shape_, shape);
  for (std::optional<Dim>& size : shape_.emplace(shape)) {
    if (size) size = b.simplify(*size);
    if (size && size->last_symbol() >= symbols) size.reset();
  }
  return true;
}

bool Form::include(const Operand& operand, const Builder& b, int symbols) {
  const Operand& content = content_of(operand);
  const auto include_value = [&](Value value) { return include_shape(partial(value->shape), b, symbols); };
  bool fits = true;
  if (const auto* sequence = std::get_if<SequencePointer>(&content)) {
    const auto& [type, items, packed] = **sequence;
    include_kind(Kind::Sequence, type);
    fits =
        packed ? include_shape(packed->shape, b, symbols) : std::ranges::all_of(items.value(), include_value);
  } else if (&content == &operand || !std::holds_alternative<Absent>(content)) {
    include_kind(Kind::Tensor, as_tensor(content).type);
    fits = include_value(as_tensor(content).value);
  }
  is_optional_ = is_optional_ || &content != &operand;
  if (is_optional_ && shape_) {
    // Where there is no tensor, its sizes may mean nothing, or be negative.
    for (std::optional<Dim>& size : *shape_) {
      if (size && !size->is_constant()) size.reset();
    }
  }
  return fits;
}

std::vector<Builder::HostResult> Form::parts() const {
  std::vector<Builder::HostResult> parts;
  if (is_optional_) parts.push_back({DataType::Bool, {}});
  if (!shape_) return parts;
  if (kind_ == Kind::Tensor) {
    parts.push_back({held_as(type_), *shape_});
  } else {
    parts.push_back({held_as(type_), {std::nullopt}});
    parts.push_back({DataType::Int64, {std::nullopt, Dim(std::ssize(*shape_) + 1)}});
  }
  return parts;
}

void Form::take_apart(Builder& b, const Operand& operand, Values& parts) const {
  if (is_optional_) {
    const auto* optional = std::get_if<OptionalPointer>(&operand);
    parts.push_back(optional != nullptr ? (*optional)->is_present : b.scalar(1, DataType::Bool));
  }
  if (!shape_) return;
  const Operand& content = content_of(operand);
  const bool is_absent = std::holds_alternative<Absent>(content);
  if (kind_ == Kind::Tensor) {
    Dims least;
    for (const std::optional<Dim>& size : *shape_) least.push_back(size.value_or(0));
    parts.push_back(is_absent ? filled(b, 0, held_as(type_), least) : as_tensor(content).value);
    return;
  }
  const PackedSequence packed = is_absent || as_sequence(content).items == Values()
                                    ? PackedSequence::of(b, {}, held_as(type_), *shape_)
                                    : as_sequence(content).pack(b);
  parts.insert(parts.end(), {packed.elements, packed.table});
}

Operand Form::put_together(std::span<const Value>& parts) const {
  const Value is_present = is_optional_ ? take(parts) : nullptr;
  Operand content;
  if (kind_ == Kind::Tensor) {
    content = TypedValue{take(parts), type_};
  } else if (shape_) {
    content = as_operand(Sequence{type_, std::nullopt, PackedSequence{take(parts), take(parts), *shape_}});
  } else if (kind_ == Kind::Sequence) {
    content = as_operand(Sequence{type_, Values()});
  }
  return is_optional_ ? as_operand(Optional{is_present, std::move(content)}) : content;
}

}  // namespace kaon::onnx
