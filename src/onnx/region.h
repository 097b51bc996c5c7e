// Where nodes are being added: the model's graph, or the body of an If or a Loop.
//
// A lowering may need a value at load that only a run can give, such as axes that are an input of the model.
// The import then stops with a Question. The session runs the graph so far to get the answer, and imports
// again with it; so a model is compiled once for each list of answers that its inputs give.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <unordered_map>

#include "graph/body_builder.h"
#include "onnx/operand.h"

namespace kaon::onnx {

// Thrown past every lowering, so it is no Error. The value belongs to the model's graph.
struct Question : std::exception {
  explicit Question(graph::Value given) : value(given) {}
  graph::Value value;
};

class Region {
 public:
  enum class Kind : std::uint8_t { Branch, Loop };
  // A loop's body is lowered a few times, and so one inside it a few times more.
  static constexpr int kMaxLoopDepth = 8;

  // The model's graph, with the answers to its first questions.
  Region(graph::Builder& builder, std::span<const graph::TensorPointer> answers)
      : builder_(builder), answers_(answers) {}
  // A new body inside `outer`.
  Region(Region& outer, Kind kind);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  graph::Builder& builder() const { return builder_; }
  graph::BodyBuilder& body() { return body_.value(); }

  // An operand of `home`, which is this region or one around it, for use here.
  Operand capture(const Operand& operand, const Region& home);

  // The data of `x` if it needs no question, and otherwise null.
  graph::TensorPointer known(graph::Value x) const;
  // The data of `x`, by a question if need be. Null if it is computed in a body, which no question can reach.
  graph::TensorPointer ask(graph::Value x);
  // Whether that has happened, to a value of this body.
  bool lacked_answer() const { return lacked_answer_; }

  // Records that a step computes strings. Their text lies in the step's memory until it runs again, so this
  // throws inside a loop.
  void note_text();
  bool makes_text() const { return makes_text_; }

 private:
  Region* outer_ = nullptr;
  int loop_depth_ = 0;
  std::optional<graph::BodyBuilder> body_;
  graph::Builder& builder_;
  std::span<const graph::TensorPointer> answers_;  // not used yet
  std::unordered_map<graph::Value, graph::TensorPointer> answered_;
  bool lacked_answer_ = false;
  bool makes_text_ = false;
};

}  // namespace kaon::onnx
