// What a name in an ONNX graph stands for while the graph is lowered.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "graph/builder.h"
#include "kaon/error.h"

namespace kaon::onnx {

// An optional input that was left out.
struct Absent {};

// `type` is ONNX's. It is that of `value`, except that a 16-bit float is held as float32.
struct TypedValue {
  graph::Value value;
  DataType type;
};

// A sequence of maps with the same keys: a row of values for each.
struct Maps {
  graph::Value rows;
  graph::TensorPointer keys;
};

// What Kaon cannot represent. It is an error only to use it.
struct Unavailable {
  Error reason;
  // Of integers of fewer than 8 bits, for the few operators that read those.
  graph::TensorPointer widened{};
};

// See sequence.h.
struct Sequence;
struct Optional;
using SequencePointer = std::shared_ptr<const Sequence>;
using OptionalPointer = std::shared_ptr<const Optional>;

using Operand = std::variant<Absent, TypedValue, Maps, SequencePointer, OptionalPointer, Unavailable>;
using Operands = std::vector<Operand>;

// Takes in a value of any type.
TypedValue hold(graph::Builder& builder, graph::Value value);

// Throws unless the operand is a numeric tensor.
const TypedValue& as_tensor(const Operand& operand);

}  // namespace kaon::onnx
