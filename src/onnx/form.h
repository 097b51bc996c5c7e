#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "onnx/sequence.h"

namespace kaon::onnx {

// What is known at load of an operand that may come from either branch of an If, or from any iteration of a
// Loop. It crosses between graphs as a few tensors, its parts.
class Form {
 public:
  // Makes room for an operand of `b`'s graph, with sizes in terms of the first `symbols` symbols only.
  // Returns false if ranks differ, which no form has room for.
  bool include(const Operand& operand, const graph::Builder& b, int symbols);

  std::vector<graph::Builder::HostResult> parts() const;
  // Appends the parts of an operand that has been included.
  void take_apart(graph::Builder& b, const Operand& operand, graph::Values& parts) const;
  // Uses up the first of `parts`.
  Operand put_together(std::span<const graph::Value>& parts) const;

  bool operator==(const Form&) const = default;

 private:
  enum class Kind : std::uint8_t { Nothing, Tensor, Sequence };

  void include_kind(Kind kind, DataType type);
  bool include_shape(const graph::PartialShape& shape, const graph::Builder& b, int symbols);

  bool is_optional_ = false;
  Kind kind_ = Kind::Nothing;
  DataType type_ = DataType::Float32;
  // Of the tensor, or of each in the sequence. Without it there is no tensor at all.
  std::optional<graph::PartialShape> shape_;
};

}  // namespace kaon::onnx
