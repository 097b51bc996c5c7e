// Builds the body of an If or a Loop. The body inherits the symbols that the outer graph has so far, so a
// size is spelled alike inside and outside.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "graph/builder.h"

namespace kaon::graph {

// A size that is not given is known only in a run.
using PartialShape = std::vector<std::optional<Dim>>;

class BodyBuilder {
 public:
  explicit BodyBuilder(Builder& outer);

  Builder& builder() { return builder_; }

  // A parameter that a Loop sets in each iteration. Declare them all first.
  Value argument(DataType type, const PartialShape& shape);
  // A value of the outer graph, for use in the body. What is known of it at load stays known.
  Value capture(Value outer);

  // A size of the body, if it is the same whenever the body runs.
  std::optional<Dim> outer_size(const Dim& size) const;
  // A value of the body, if the outer graph has it without computing anything. Otherwise null.
  Value outer_value(Value inner);

  // Appends to `inputs` the captured values that the body has a use for.
  op::Body finish(Values outputs, Values& inputs);

 private:
  Value parameter(DataType type, Dims shape);
  Value copy_constant(Value outer);

  Builder& outer_;
  std::shared_ptr<Graph> graph_;
  Builder builder_;
  Values captured_;  // what the parameters after the arguments stand for
  std::unordered_map<Value, Value> inner_values_;
};

}  // namespace kaon::graph
