// Operations on small tensors of sizes are carried out at load, on the expressions of their elements.
#include <algorithm>

#include "base/type_traits.h"
#include "graph/builder_internal.h"
#include "graph/dim_internal.h"
#include "graph/elements.h"

namespace kaon::graph {
namespace {

using Strides = std::vector<std::int64_t>;

// An axis of size 1 gets stride 0, so that it broadcasts.
Strides strides_of(const Dims& shape) {
  Strides strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = shape[axis] == 1 ? 0 : stride;
    stride *= shape[axis].constant_term();
  }
  return strides;
}

std::int64_t count_of(std::span<const Dim> shape) { return product(shape).constant_term(); }

Dims read_strided(const Dims& source, const Dims& shape, const Strides& strides, std::int64_t start = 0) {
  Dims elements(count_of(shape));
  for (std::int64_t position = 0; position < std::ssize(elements); ++position) {
    std::int64_t offset = start;
    std::int64_t rest = position;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis].constant_term()) {
      offset += rest % shape[axis].constant_term() * strides[axis];
    }
    elements[position] = source[offset];
  }
  return elements;
}

std::optional<Dim> truncated_quotient(const Dim& a, const Dim& b) {
  const auto sign_of = [](const Dim& x) { return known_at_most(0, x) ? 1 : known_at_most(x, 0) ? -1 : 0; };
  const int sign_a = sign_of(a);
  const int sign_b = sign_of(b);
  if (sign_a == 0 || sign_b == 0) return std::nullopt;
  return floor_div(a * sign_a, b * sign_b) * sign_a * sign_b;
}

// In exact arithmetic. Unary operations have their operand in both `a` and `b`.
std::optional<Dim> compute(ScalarOp op, const Dim& a, const Dim& b, DataType result_type) {
  const bool logical = result_type == DataType::Bool;
  switch (op) {
    case ScalarOp::Cast: return logical ? 1 - equal(a, 0) : a;
    case ScalarOp::Neg: return -a;
    case ScalarOp::Abs: return max(a, -a);
    case ScalarOp::Add: return a + b;
    case ScalarOp::Sub: return a - b;
    case ScalarOp::Mul: return a * b;
    case ScalarOp::Div: return truncated_quotient(a, b);
    case ScalarOp::Mod: return known_different(b, 0) ? std::optional(a - b * floor_div(a, b)) : std::nullopt;
    case ScalarOp::Min: return min(a, b);
    case ScalarOp::Max: return max(a, b);
    case ScalarOp::Equal: return equal(a, b);
    case ScalarOp::Less: return less(a, b);
    case ScalarOp::LessEqual: return 1 - less(b, a);
    case ScalarOp::Not: return logical ? std::optional(1 - a) : std::nullopt;
    case ScalarOp::And: return logical ? std::optional(min(a, b)) : std::nullopt;
    case ScalarOp::Or: return logical ? std::optional(max(a, b)) : std::nullopt;
    case ScalarOp::Xor: return logical ? std::optional(1 - equal(a, b)) : std::nullopt;
    default: return std::nullopt;
  }
}

// Whether `dim` is a count of elements, such as 16 * n * m, rather than arithmetic that means to wrap.
bool is_plain_count(const Dim& dim) {
  const auto is_modest = [](std::int64_t value) { return value > -(1 << 20) && value < (1 << 20); };
  return is_modest(dim.constant_term()) && std::ranges::all_of(dim.terms(), [&](const Term& term) {
           return is_modest(term.coefficient) &&
                  std::ranges::none_of(term.factors, [](const AtomPointer& atom) {
                    return atom->kind == Atom::Kind::Symbol && !atom->range.is_bounded();
                  });
         });
}

}  // namespace

// Intervals cannot show that n fits int32, or n * m int64, yet exporters compute shapes so. Such counts fold,
// and a run in which one would wrap fails: here by a requirement, and for int64 as any size that overflows.
Value Builder::fold_unless_wrapping(Dims elements, const Dims& shape, DataType type) {
  const Interval limits = limits_of(type);
  const auto fits = [&](const Dim& element) {
    if (!element.is_constant() && !element.range().is_bounded()) return false;
    return known_at_most(limits.low, element) && known_at_most(element, limits.high);
  };
  if (type != DataType::Bool && !std::ranges::all_of(elements, fits)) {
    if (type != DataType::Int32 && type != DataType::Int64) return nullptr;
    if (!std::ranges::all_of(elements, [&](const Dim& x) { return fits(x) || is_plain_count(x); }))
      return nullptr;
    for (const Dim& element : elements) {
      require_at_least(element, limits.low, "a size held as int32");
      require_at_most(element, limits.high, "a size held as int32");
    }
  }
  return sizes_as(std::move(elements), shape, type);
}

Value Builder::fold_transpose(Value x, const std::vector<int>& order, const Dims& shape) {
  const std::optional<Dims> source = elements_at_hand(x);
  if (!source) return nullptr;
  const Strides dense = strides_of(x->shape);
  Strides strides;
  for (const int axis : order) strides.push_back(dense[axis]);
  return sizes_as(read_strided(*source, shape, strides), shape, x->type);
}

Value Builder::fold_slice(Value x, const op::Slice& slice, const Dims& shape) {
  if (!slice.start.is_constant() || !is_small(shape)) return nullptr;
  const std::optional<Dims> source = elements_at_hand(x);
  if (!source) return nullptr;
  Strides strides = strides_of(x->shape);
  const std::int64_t offset = slice.start.constant_term() * strides[slice.axis];
  strides[slice.axis] *= slice.step;
  return sizes_as(read_strided(*source, shape, strides, offset), shape, x->type);
}

Value Builder::fold_broadcast(Value x, const Dims& shape) {
  const std::optional<Dims> source = is_small(shape) ? elements_at_hand(x) : std::nullopt;
  return source ? sizes_as(read_strided(*source, shape, strides_of(x->shape)), shape, x->type) : nullptr;
}

Value Builder::fold_concat(const Values& parts, int axis, const Dims& shape) {
  if (!is_small(shape)) return nullptr;
  std::vector<Dims> sources;
  for (const Value part : parts) {
    std::optional<Dims> source = elements_at_hand(part);
    if (!source) return nullptr;
    sources.push_back(*std::move(source));
  }
  Dims elements;
  const std::int64_t rows = count_of(std::span(shape).first(axis));
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const Dims& source : sources) {
      const std::int64_t length = std::ssize(source) / rows;
      std::copy_n(source.begin() + row * length, length, std::back_inserter(elements));
    }
  }
  return sizes_as(std::move(elements), shape, parts[0]->type);
}

Value Builder::fold_gather(Value data, Value indices, int axis, const Dims& shape) {
  if (!indices->is_constant || !is_small(shape)) return nullptr;
  const std::optional<Dims> source = elements_at_hand(data);
  const std::optional<Dims> positions = source ? elements_at_hand(indices) : std::nullopt;
  if (!source || !positions) return nullptr;
  const std::int64_t length = data->shape[axis].constant_term();
  const std::int64_t rows = count_of(std::span(data->shape).first(axis));
  const std::int64_t width = count_of(std::span(data->shape).subspan(axis + 1));
  Dims elements;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const Dim& position : *positions) {
      const std::int64_t index = position.constant_term();
      require_index(index, length);
      const std::int64_t offset = (row * length + (index < 0 ? index + length : index)) * width;
      std::copy_n(source->begin() + offset, width, std::back_inserter(elements));
    }
  }
  return sizes_as(std::move(elements), shape, data->type);
}

Value Builder::fold_apply(ScalarOp op, const Values& operands, DataType type, const Dims& shape) {
  if (is_floating(type) || !is_small(shape)) return nullptr;
  std::vector<Dims> sources;
  for (const Value operand : operands) {
    const std::optional<Dims> source = elements_at_hand(operand);
    if (!source) return nullptr;
    sources.push_back(read_strided(*source, shape, strides_of(operand->shape)));
  }
  Dims elements;
  for (std::size_t index = 0; index < sources[0].size(); ++index) {
    std::optional<Dim> element = unless_too_large([&]() -> std::optional<Dim> {
      if (op == ScalarOp::Select)
        return graph::select(sources[0][index], sources[1][index], sources[2][index]);
      return compute(op, sources.front()[index], sources.back()[index], type);
    });
    if (!element) return nullptr;
    elements.push_back(*std::move(element));
  }
  return fold_unless_wrapping(std::move(elements), shape, type);
}

Value Builder::fold_reduce(Combine combine, Value x, int axis, const Dims& shape) {
  const std::optional<Dims> source = is_small(shape) ? elements_at_hand(x) : std::nullopt;
  if (!source) return nullptr;
  const Interval limits = limits_of(x->type);
  const std::int64_t identity = combine == Combine::Sum       ? 0
                                : combine == Combine::Product ? 1
                                : combine == Combine::Min     ? limits.high
                                                              : limits.low;
  // The identity of Min on uint64 is beyond int64.
  if (source->empty() && x->type == DataType::UInt64) return nullptr;
  const Strides strides = strides_of(x->shape);
  Dims elements(count_of(shape), identity);
  for (std::int64_t step = 0; step < x->shape[axis].constant_term(); ++step) {
    const Dims layer = read_strided(*source, shape, strides, step * strides[axis]);
    for (std::size_t index = 0; index < layer.size(); ++index) {
      std::optional<Dim> element = unless_too_large(
          [&] { return compute(scalar_op_of(combine), elements[index], layer[index], x->type); });
      if (!element) return nullptr;
      elements[index] = *std::move(element);
    }
  }
  return fold_unless_wrapping(std::move(elements), shape, x->type);
}

}  // namespace kaon::graph
