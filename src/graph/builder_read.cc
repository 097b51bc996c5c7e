// Finding out what a value holds: at load where that is possible, and otherwise in a run.
#include <algorithm>

#include "base/type_traits.h"
#include "graph/builder_internal.h"
#include "graph/elements.h"

namespace kaon::graph {
namespace {

constexpr std::int64_t kMaxBoundElements = 1 << 16;

bool is_partly_known(Value x) {
  return x->is<op::Concat>() && x->rank() == 1 && is_small(x->shape) &&
         std::ranges::all_of(x->inputs, [](Value part) { return part->shape[0].is_constant(); }) &&
         std::ranges::any_of(x->inputs,
                             [](Value part) { return part->is_constant || part->is<op::Sizes>(); });
}

}  // namespace

std::optional<Dims> Builder::elements_at_hand(Value x) const {
  if (const auto* sizes = x->as<op::Sizes>()) return graph_.symbols.simplify(sizes->elements);
  const auto* constant = x->as<op::Constant>();
  if (constant == nullptr || !is_small(x->shape)) return std::nullopt;
  return elements_of(*constant->tensor);
}

std::optional<Dims> Builder::known_elements(Value x) {
  if (std::optional<Dims> elements = elements_at_hand(x)) return elements;
  if (!x->is_constant || is_floating(x->type) || !is_small(x->shape)) return std::nullopt;
  return elements_of(*evaluate(x));
}

Dims Builder::read_elements(Value x, Interval range) {
  if (is_floating(x->type)) invalid_model("sizes are given as ", x->type, ", expected an integer type");
  if (std::optional<Dims> elements = known_elements(x)) return *std::move(elements);
  const Dim count = product(shape_of(x));
  if (!count.is_constant()) unsupported("sizes are given in a tensor whose own length varies");
  if (count == 0) return {};

  // A shape that is put together from parts is often known but for one of them.
  if (const Descent descent(*this); descent.allowed() && is_partly_known(x)) {
    Dims elements;
    for (const Value part : x->inputs)
      std::ranges::move(read_elements(part, range), std::back_inserter(elements));
    return elements;
  }

  const Value vector = cast(reshape(x, {count}), DataType::Int64);
  if (const TensorPointer data = evaluate(vector)) return elements_of(*data).value_or(Dims());
  return bind(vector, range);
}

Values Builder::host(std::shared_ptr<const HostOperation> operation, Values inputs,
                     const std::vector<HostResult>& results) {
  return call(op::Host{std::move(operation), {}}, std::move(inputs), results);
}

Values Builder::call(Op op, Values inputs, const std::vector<HostResult>& results) {
  Dims unknown;  // positions among all the sizes
  std::int64_t position = 0;
  for (const HostResult& result : results) {
    results_in(op).push_back({result.type, static_cast<int>(result.shape.size())});
    for (const std::optional<Dim>& size : result.shape) {
      if (!size) unknown.emplace_back(position);
      ++position;
    }
  }
  const Value all_sizes = emit(std::move(op), std::move(inputs), DataType::Int64, {position});
  if (!unknown.empty()) unknown = read_elements(gather(all_sizes, sizes(unknown), 0), {0, kMaxAxisSize});
  auto next = unknown.begin();
  Values values;
  for (const HostResult& result : results) {
    Dims shape;
    for (const std::optional<Dim>& size : result.shape) shape.push_back(size ? *size : *next++);
    values.push_back(emit(op::Result{static_cast<int>(values.size())}, {all_sizes}, result.type, shape));
  }
  return values;
}

Dims Builder::bind(Value vector, Interval range) {
  const std::int64_t count = simplify(vector->shape[0]).constant_term();
  if (count > kMaxBoundElements) {
    unsupported(count, " sizes depend on the data of one tensor, and the limit is ", kMaxBoundElements);
  }
  const auto subject = [count](std::int64_t index) {
    return count == 1 ? "a size that comes from data"
                      : text("element ", index, " of the sizes that come from data");
  };
  Dims& symbols = bound_[vector];
  if (symbols.empty()) {
    emit(op::Bind{graph_.symbols.count()}, {vector}, DataType::Int64, {count});
    for (std::int64_t index = 0; index < count; ++index) {
      symbols.push_back(graph_.symbols.add_checked(with_origin(subject(index)), range));
    }
    return symbols;
  }
  for (std::int64_t index = 0; index < count; ++index) {
    require_at_least(symbols[index], range.low, subject(index));
    require_at_most(symbols[index], range.high, subject(index));
  }
  return graph_.symbols.simplify(symbols);
}

TensorPointer Builder::evaluate(Value x) {
  if (!x->is_constant) return nullptr;
  if (const auto* constant = x->as<op::Constant>()) return constant->tensor;
  if (const auto known = evaluated_.find(x); known != evaluated_.end()) return known->second;
  if (const TensorPointer data = stored_data(x)) {
    const TensorView reshaped(x->type, data->data(), constant_shape(x->shape));
    return evaluated_[x] = std::make_shared<const Tensor>(reshaped);
  }

  // The nodes that lead to x, back to the values that are already there.
  std::unordered_map<Value, Value> copies{{x, nullptr}};
  Values cone{x};
  for (std::size_t next = 0; next < cone.size(); ++next) {
    if (evaluated_.contains(cone[next])) continue;
    for (const Value input : cone[next]->inputs) {
      if (copies.emplace(input, nullptr).second) cone.push_back(input);
    }
  }
  std::ranges::sort(cone, {}, &Node::id);

  Graph graph;
  Builder builder(graph, evaluator_);
  for (const Value node : cone) {
    builder.set_origin(node->origin);
    if (const auto known = evaluated_.find(node); known != evaluated_.end()) {
      copies[node] = builder.constant(known->second);
      continue;
    }
    Values inputs = node->inputs;
    for (Value& input : inputs) input = copies[input];
    copies[node] = builder.emit(node->op, std::move(inputs), node->type, node->shape);
  }
  // Small values on the way are kept too, or each reader of a long chain would compute all of it again.
  erase_if(cone, [&](Value node) {
    return node != x && (node->inputs.empty() || node->is<op::Host>() || node->is_view() ||
                         !is_small(node->shape) || evaluated_.contains(node));
  });
  for (const Value node : cone) graph.outputs.push_back(copies[node]);
  std::vector<Tensor> values = evaluator_(graph);
  for (std::size_t i = 0; i < cone.size(); ++i)
    evaluated_[cone[i]] = std::make_shared<const Tensor>(std::move(values[i]));
  return evaluated_[x];
}

}  // namespace kaon::graph
