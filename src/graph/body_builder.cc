#include "graph/body_builder.h"

#include <algorithm>

#include "base/fail.h"

namespace kaon::graph {

BodyBuilder::BodyBuilder(Builder& outer)
    : outer_(outer), graph_(std::make_shared<Graph>()), builder_(*graph_, outer.evaluator()) {
  graph_->symbols.inherit(outer.graph().symbols);
}

Value BodyBuilder::parameter(DataType type, Dims shape) {
  const auto index = static_cast<int>(graph_->parameters.size());
  graph_->parameters.push_back({text("argument ", index), type, shape});
  return builder_.emit(op::Input{index}, {}, type, std::move(shape));
}

Value BodyBuilder::argument(DataType type, const PartialShape& shape) {
  Dims sizes;
  for (const std::optional<Dim>& size : shape) {
    sizes.push_back(size ? outer_.simplify(*size) : graph_->symbols.add());
  }
  return parameter(type, std::move(sizes));
}

Value BodyBuilder::capture(Value outer) {
  if (const auto known = inner_values_.find(outer); known != inner_values_.end()) return known->second;
  if (outer->is_constant) return copy_constant(outer);
  if (const auto* sizes = outer->as<op::Sizes>()) {
    const Value inner = builder_.sizes(outer_.graph().symbols.simplify(sizes->elements), outer->shape);
    return builder_.cast(inner, outer->type);
  }
  captured_.push_back(outer);
  return inner_values_[outer] = parameter(outer->type, outer_.shape_of(outer));
}

// With all that leads to it, so that the body's rewrites see weights as weights.
Value BodyBuilder::copy_constant(Value outer) {
  Values cone{outer};
  inner_values_.emplace(outer, nullptr);
  for (std::size_t next = 0; next < cone.size(); ++next) {
    for (const Value input : cone[next]->inputs) {
      if (inner_values_.emplace(input, nullptr).second) cone.push_back(input);
    }
  }
  std::ranges::sort(cone, {}, &Node::id);
  for (const Value node : cone) {
    Values inputs = node->inputs;
    for (Value& input : inputs) input = inner_values_[input];
    inner_values_[node] = builder_.emit(node->op, std::move(inputs), node->type, node->shape);
  }
  return inner_values_[outer];
}

std::optional<Dim> BodyBuilder::outer_size(const Dim& size) const {
  const Dim simple = builder_.simplify(size);
  return simple.last_symbol() < graph_->symbols.inherited() ? std::optional(simple) : std::nullopt;
}

Value BodyBuilder::outer_value(Value inner) {
  if (const auto* input = inner->as<op::Input>()) {
    const std::ptrdiff_t index = input->index - (std::ssize(graph_->parameters) - std::ssize(captured_));
    return index >= 0 ? captured_[index] : nullptr;
  }
  const auto* sizes = inner->as<op::Sizes>();
  if (sizes == nullptr) return nullptr;
  Dims elements;
  for (const Dim& element : sizes->elements) {
    std::optional<Dim> size = outer_size(element);
    if (!size) return nullptr;
    elements.push_back(*std::move(size));
  }
  return outer_.cast(outer_.sizes(std::move(elements), inner->shape), inner->type);
}

op::Body BodyBuilder::finish(Values outputs, Values& inputs) {
  graph_->outputs = std::move(outputs);
  const std::vector<int> uses = count_uses(*graph_, live_nodes(*graph_));
  std::vector<Parameter>& parameters = graph_->parameters;
  const std::size_t arguments = parameters.size() - captured_.size();
  std::size_t kept = arguments;
  for (std::size_t i = 0; i < captured_.size(); ++i) {
    Node& input = graph_->nodes[inner_values_[captured_[i]]->id];
    if (uses[input.id] == 0) continue;
    inputs.push_back(captured_[i]);
    input.op = op::Input{static_cast<int>(kept)};
    std::swap(parameters[kept++], parameters[arguments + i]);
  }
  parameters.resize(kept);
  return {graph_, nullptr, static_cast<int>(kept - arguments)};
}

}  // namespace kaon::graph
