#include "onnx/region.h"

#include <algorithm>
#include <unordered_set>

#include "base/fail.h"
#include "graph/elements.h"
#include "graph/host_operation.h"
#include "onnx/sequence.h"

namespace kaon::onnx {
namespace {

using graph::Value;

// A known list goes in packed as well, or a loop that picks from it would pack it in every iteration.
Sequence captured_sequence(Sequence sequence, graph::BodyBuilder& body, graph::Builder& outer) {
  if (sequence.can_pack()) sequence.packed = sequence.pack(outer);
  if (sequence.packed) {
    sequence.packed->elements = body.capture(sequence.packed->elements);
    sequence.packed->table = body.capture(sequence.packed->table);
  }
  if (sequence.items) {
    for (Value& item : *sequence.items) item = body.capture(item);
  }
  return sequence;
}

Operand captured(const Operand& operand, graph::BodyBuilder& body, graph::Builder& outer) {
  if (const auto* tensor = std::get_if<TypedValue>(&operand)) {
    return TypedValue{body.capture(tensor->value), tensor->type};
  }
  if (const auto* sequence = std::get_if<SequencePointer>(&operand)) {
    return as_operand(captured_sequence(**sequence, body, outer));
  }
  if (const auto* optional = std::get_if<OptionalPointer>(&operand)) {
    return as_operand(
        Optional{body.capture((*optional)->is_present), captured((*optional)->content, body, outer)});
  }
  return operand;
}

bool is_random(graph::Values cone) {
  std::unordered_set<Value> seen;
  while (!cone.empty()) {
    const Value node = cone.back();
    cone.pop_back();
    if (!seen.insert(node).second) continue;
    const auto* host = node->as<graph::op::Host>();
    if (host != nullptr && host->operation->varies()) return true;
    cone.insert(cone.end(), node->inputs.begin(), node->inputs.end());
    graph::Op op = node->op;
    for (const graph::op::Body& body : graph::bodies_in(op)) {
      if (body.graph) cone.insert(cone.end(), body.graph->outputs.begin(), body.graph->outputs.end());
    }
  }
  return false;
}

}  // namespace

Region::Region(Region& outer, Kind kind)
    : outer_(&outer),
      loop_depth_(outer.loop_depth_ + (kind == Kind::Loop ? 1 : 0)),
      body_(std::in_place, outer.builder_),
      builder_(body_->builder()) {
  if (loop_depth_ > kMaxLoopDepth) unsupported("loops are nested more than ", kMaxLoopDepth, " deep");
}

Operand Region::capture(const Operand& operand, const Region& home) {
  if (&home == this) return operand;
  return captured(outer_->capture(operand, home), body(), outer_->builder_);
}

void Region::note_text() {
  if (loop_depth_ > 0) unsupported("strings cannot be computed inside a loop");
  makes_text_ = true;
  if (outer_ != nullptr) outer_->note_text();
}

graph::TensorPointer Region::known(Value x) const {
  if (x->is_constant) return builder_.evaluate(x);
  const std::optional<graph::Dims> elements = builder_.known_elements(x);
  if (!elements || !std::ranges::all_of(*elements, &graph::Dim::is_constant)) return nullptr;
  return std::make_shared<const Tensor>(graph::tensor_of(*elements, builder_.shape_of(x), x->type));
}

graph::TensorPointer Region::ask(Value x) {
  if (graph::TensorPointer data = known(x)) return data;
  if (outer_ != nullptr) {
    const Value outer = body().outer_value(x);
    graph::TensorPointer data = outer != nullptr ? outer_->ask(outer) : nullptr;
    lacked_answer_ = lacked_answer_ || !data;
    return data;
  }
  graph::TensorPointer& answer = answered_[x];
  if (!answer) {
    // The answer is computed apart from the run, which would draw other numbers.
    if (answers_.empty() && is_random({x})) unsupported("the model's structure depends on random numbers");
    if (answers_.empty()) throw Question(x);
    answer = answers_.front();
    answers_ = answers_.subspan(1);
  }
  return answer;
}

}  // namespace kaon::onnx
