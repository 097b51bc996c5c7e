// Adding nodes, sources, and requirements on sizes.
#include "graph/builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "graph/builder_internal.h"
#include "graph/elements.h"
#include "graph/hash.h"
#include "graph/host_operation.h"

namespace kaon::graph {
namespace {

using Kind = Requirement::Kind;

template <class T>
T convert(double value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value != 0;
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    return value >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<T>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return value;
  } else {
    return T(static_cast<float>(value));
  }
}

void check_limits(const Dims& shape) {
  if (shape.size() > Shape::kMaxRank) {
    unsupported("a tensor has ", shape.size(), " axes, and the limit is ", Shape::kMaxRank);
  }
  std::int64_t extent = 1;
  for (const Dim& size : shape) {
    const std::int64_t length = size.constant().value_or(1);
    if (length < 0) invalid_model("shape ", shape, " has a negative size");
    if (length > kMaxAxisSize || __builtin_mul_overflow(extent, std::max<std::int64_t>(length, 1), &extent)) {
      unsupported("shape ", shape, " is too large");
    }
  }
}

bool is_constant(Op& op, const Values& inputs, const Dims& shape) {
  // The length of a Compact is right only once a run has passed its Bind.
  if (std::holds_alternative<op::Input>(op) || std::holds_alternative<op::Bind>(op) ||
      std::holds_alternative<op::Compact>(op)) {
    return false;
  }
  if (const auto* host = std::get_if<op::Host>(&op); host != nullptr && host->operation->varies())
    return false;
  // A body may read any symbol, and may never end.
  if (!bodies_in(op).empty()) return false;
  return std::ranges::all_of(inputs, &Node::is_constant) && std::ranges::all_of(shape, &Dim::is_constant) &&
         std::ranges::all_of(dims_in(op), &Dim::is_constant);
}

// Whether the builder would make of `inputs` just what it made of the node's own. One change rebuilds all
// that follows it, so this is the common case.
bool invite_no_rule(const Values& inputs, Value node) {
  const auto is_alike = [](Value input, Value before) {
    const bool is_opaque = input->is<op::Dense>() || input->is<op::Conv>() || input->is<op::Map>();
    return input == before ||
           (input->is_constant == before->is_constant && input->type == before->type &&
            input->shape == before->shape && (input->op.index() == before->op.index() || is_opaque) &&
            !input->is<op::Sizes>());
  };
  return !inputs.empty() && !node->applies(ScalarOp::Cast) &&
         std::ranges::equal(inputs, node->inputs, is_alike);
}

}  // namespace

Value Builder::emit(Op op, Values inputs, DataType type, Dims shape) {
  graph_.symbols.simplify_in_place(shape);
  graph_.symbols.simplify_in_place(dims_in(op));

  // A constant node runs before any pass has stored its weights.
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (!is_weights(op, index)) continue;
    if (!inputs[index]->is_constant) unsupported("the weights of ", name_of(op), " are not constant");
    if (is_constant(op, inputs, shape)) inputs[index] = constant(evaluate(inputs[index]));
  }

  std::size_t hash = mix(hash_of(op), static_cast<std::size_t>(type));
  for (const Value input : inputs) hash = mix(hash, input->id);
  for (const Dim& size : shape) hash = mix(hash, size.hash());
  const auto is_equal = [&](Value node) {
    return node->type == type && node->inputs == inputs && node->shape == shape && node->op == op;
  };
  if (const Value equal = known_.find(hash, is_equal)) return equal;

  check_limits(shape);
  const bool is_fixed = is_constant(op, inputs, shape);
  const auto id = static_cast<int>(graph_.nodes.size());
  const Value node =
      &graph_.nodes.add(std::move(op), std::move(inputs), type, std::move(shape), origin_, id, is_fixed);
  known_.add(hash, node);
  return node;
}

Value Builder::rebuild(Value node, Values inputs) {
  // Known sizes can turn a node into a constant, which is then computed with no run to test its requirements.
  if (!std::exchange(verified_, true)) graph_.symbols.verify();
  const auto build = [&] {
    const auto is_settled = [this](const Dim& size) { return size.is_constant() || simplify(size) == size; };
    if (invite_no_rule(inputs, node) && std::ranges::all_of(node->shape, is_settled)) {
      return emit(node->op, std::move(inputs), node->type, node->shape);
    }
    if (const auto* op = node->as<op::Sizes>()) return sizes_as(op->elements, node->shape, node->type);
    if (node->is<op::Iota>()) return iota(node->shape[0]);
    if (node->is<op::Reshape>()) return reshape(inputs[0], node->shape);
    if (const auto* op = node->as<op::Transpose>()) return transpose(inputs[0], op->order);
    if (const auto* op = node->as<op::Slice>()) {
      return slice(inputs[0], op->axis, op->start, node->shape[op->axis], op->step);
    }
    if (node->is<op::Broadcast>()) return broadcast(inputs[0], node->shape);
    if (const auto* op = node->as<op::Concat>()) return concat(inputs, op->axis);
    if (node->applies(ScalarOp::Cast)) return cast(inputs[0], node->type);
    if (const auto* op = node->as<op::Apply>()) return apply(op->op, std::move(inputs));
    if (const auto* op = node->as<op::Reduce>()) return reduce_axis(op->combine, inputs[0], op->axis);
    if (node->is<op::MatMul>()) return matmul(inputs[0], inputs[1]);
    if (const auto* op = node->as<op::Gather>()) return gather(inputs[0], inputs[1], op->axis);
    if (const auto* op = node->as<op::WrapIndex>()) return wrap_index(inputs[0], op->size);
    return emit(node->op, std::move(inputs), node->type, node->shape);
  };
  Origin outer = std::exchange(origin_, node->origin);
  const Value result = build();
  origin_ = std::move(outer);
  return result;
}

Value Builder::parameter(const std::string& name, DataType type,
                         const std::vector<std::optional<std::int64_t>>& shape) {
  Dims dims;
  for (const std::optional<std::int64_t>& size : shape) {
    dims.push_back(size ? *size : graph_.symbols.add());
  }
  const auto index = static_cast<int>(graph_.parameters.size());
  graph_.parameters.push_back({name, type, dims});
  return emit(op::Input{index}, {}, type, std::move(dims));
}

Value Builder::constant(TensorPointer tensor) {
  const DataType type = tensor->type();
  Dims shape(tensor->shape().begin(), tensor->shape().end());
  return emit(op::Constant{std::move(tensor)}, {}, type, std::move(shape));
}

Value Builder::constant(Tensor tensor) { return constant(std::make_shared<const Tensor>(std::move(tensor))); }

Value Builder::scalar(double value, DataType type) {
  Tensor tensor(type, Shape());
  visit_type(type, [&]<class T>(T) { tensor.mutable_values<T>()[0] = convert<T>(value); });
  return constant(std::move(tensor));
}

Value Builder::sizes(Dims elements, Dims shape) {
  shape = graph_.symbols.simplify(std::move(shape));
  if (product(shape) != std::ssize(elements)) {
    invalid_model(elements.size(), " sizes are given for a tensor of shape ", shape);
  }
  return sizes_as(std::move(elements), std::move(shape), DataType::Int64);
}

Value Builder::sizes(Dims elements) {
  Dims shape{std::ssize(elements)};
  return sizes_as(std::move(elements), std::move(shape), DataType::Int64);
}

Value Builder::size(const Dim& value) { return sizes_as({value}, {}, DataType::Int64); }

Value Builder::sizes_as(Dims elements, Dims shape, DataType type) {
  elements = graph_.symbols.simplify(std::move(elements));
  if (std::ranges::all_of(elements, &Dim::is_constant)) return constant(tensor_of(elements, shape, type));
  return emit(op::Sizes{std::move(elements)}, {}, type, std::move(shape));
}

Value Builder::iota(const Dim& count) {
  Dims shape{simplify(count)};
  require_sizes(shape);
  if (!is_small(shape)) return emit(op::Iota{}, {}, DataType::Int64, std::move(shape));
  Dims elements;
  while (std::ssize(elements) != shape[0]) elements.emplace_back(std::ssize(elements));
  return sizes(std::move(elements));
}

std::string Builder::with_origin(std::string_view subject) const {
  return (origin_ ? *origin_ + ": " : std::string()).append(subject);
}

void Builder::require(Kind kind, const Dim& given, const Dim& expected, std::string_view subject,
                      Requirement::Wording wording) {
  if (given == expected) return;
  const std::string full_subject = with_origin(subject);
  try {
    graph_.symbols.require({kind, given, expected, full_subject, wording});
  } catch (const Error& error) {
    // A run's message needs the origin, but at load the caller adds it.
    std::string_view message = error.what();
    if (message.starts_with(full_subject)) message.remove_prefix(full_subject.size() - subject.size());
    fail(error.code(), message);
  }
}

void Builder::require_equal(const Dim& given, const Dim& expected, std::string_view subject) {
  require(Kind::Equal, given, expected, subject);
}

void Builder::require_at_most(const Dim& given, const Dim& limit, std::string_view subject) {
  require(Kind::AtMost, given, limit, subject);
}

void Builder::require_at_least(const Dim& given, const Dim& limit, std::string_view subject) {
  require(Kind::AtMost, limit, given, subject, Requirement::Wording::Expected);
}

void Builder::require_sizes(const Dims& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].range().low < 0) require_at_least(shape[axis], 0, text("axis ", axis, " of the result"));
  }
}

void Builder::require_index(std::int64_t index, const Dim& size) {
  const std::int64_t near = std::clamp(index, -kMaxAxisSize - 1, kMaxAxisSize);
  const std::int64_t needed = near < 0 ? -near : near + 1;
  if (known_at_most(needed, size)) return;
  require(Kind::AtMost, needed, size, text("index ", index), Requirement::Wording::Index);
}

// Gives `x` with its shape spelled like `shape`, which not every equality brings about.
Value Builder::require_shape(Value x, const Dims& shape, std::string_view name) {
  if (x->shape.size() != shape.size()) {
    invalid_model("the rank of ", name, " is ", x->rank(), ", expected ", shape.size());
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (same(x->shape[axis], shape[axis])) continue;
    require_equal(x->shape[axis], shape[axis], text("axis ", axis, " of ", name));
  }
  return reshape(x, shape);
}

}  // namespace kaon::graph
