// Sequences and optionals exist only while a model is imported: the core graph sees the tensors that hold
// them.
#pragma once

#include <optional>

#include "graph/body_builder.h"
#include "onnx/operand.h"

namespace kaon::onnx {

// Tensors of one rank, however many a run finds there to be.
struct PackedSequence {
  graph::Value elements;      // a vector: those of all the tensors, one after another
  graph::Value table;         // int64 [length, 1 + rank]: where each tensor starts, then its shape
  graph::PartialShape shape;  // the sizes that all the tensors share

  static PackedSequence of(graph::Builder& b, const graph::Values& items, DataType type,
                           graph::PartialShape shape);

  graph::Dim length() const { return table->shape[0]; }
  // All the tensors along a new first axis. Null unless they are known to have one shape.
  graph::Value stacked(graph::Builder& b) const;
  // `position` is an integer of rank 0. A negative one counts from the end, and a run checks it.
  graph::Value at(graph::Builder& b, graph::Value position) const;
  // The caller keeps these positions in range, and not negative.
  PackedSequence with(graph::Builder& b, const graph::Dim& position, graph::Value item) const;
  PackedSequence without(graph::Builder& b, const graph::Dim& position) const;
};

// It is held in one of the two ways, or in both.
struct Sequence {
  DataType type;  // ONNX's
  std::optional<graph::Values> items{};
  std::optional<PackedSequence> packed{};

  graph::Dim length() const { return items ? std::ssize(*items) : packed.value().length(); }
  // An empty list has no rank to pack by, and some lists have several.
  bool can_pack() const;
  PackedSequence pack(graph::Builder& b) const;
};

struct Optional {
  graph::Value is_present;  // a bool of rank 0
  Operand content;          // Absent if it never is
};

inline Operand as_operand(Sequence sequence) { return std::make_shared<const Sequence>(std::move(sequence)); }
inline Operand as_operand(Optional optional) { return std::make_shared<const Optional>(std::move(optional)); }
// Throws unless the operand is a sequence.
const Sequence& as_sequence(const Operand& operand);
// `sequence` with one more tensor, at a position in [0, length].
Sequence inserted(graph::Builder& b, const Sequence& sequence, const graph::Dim& position, TypedValue item);

graph::PartialShape partial(const graph::Dims& shape);
// Forgets the sizes of `shared` that `other` may not have. Returns false if the ranks differ.
bool keep_shared(const graph::Builder& b, graph::PartialShape& shared, const graph::PartialShape& other);

}  // namespace kaon::onnx
