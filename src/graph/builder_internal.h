// What the files that implement Builder share.
#pragma once

#include <span>

#include "base/fail.h"
#include "graph/builder.h"
#include "graph/shapes.h"

namespace kaon::graph {

// Held while a rule moves an operation below its input. That input may invite the same rule, and so on down
// a chain of any length; a few levels find what is worth finding.
class Builder::Descent {
 public:
  explicit Descent(Builder& builder) : depth_(builder.descents_) { ++depth_; }
  ~Descent() { --depth_; }
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;

  bool allowed() const { return depth_ <= 8; }

 private:
  int& depth_;
};

inline void check_axis(int axis, int rank) {
  if (axis < 0 || axis >= rank) invalid_model("axis ", axis, " is out of range for rank ", rank);
}

inline void check_type(Value x, DataType expected, std::string_view name) {
  if (x->type != expected) invalid_model("the type of ", name, " is ", x->type, ", expected ", expected);
}

inline void check_accepted(bool accepted, std::string_view operation, DataType type) {
  if (!accepted) invalid_model(operation, " is not defined on ", type);
}

// `combine` is not Assign.
inline ScalarOp scalar_op_of(Combine combine) {
  if (combine == Combine::Sum) return ScalarOp::Add;
  if (combine == Combine::Product) return ScalarOp::Mul;
  return combine == Combine::Min ? ScalarOp::Min : ScalarOp::Max;
}

// The tensor behind a Constant or a Reshape of one, or null.
inline TensorPointer stored_data(Value x) {
  const auto* constant = (x->is<op::Reshape>() ? x->input() : x)->as<op::Constant>();
  return constant != nullptr ? constant->tensor : nullptr;
}

}  // namespace kaon::graph
