// Operations on each element, and the broadcasting of their operands.
#include <algorithm>

#include "base/type_traits.h"
#include "graph/builder_internal.h"
#include "graph/elements.h"
#include "kernels/loop.h"

namespace kaon::graph {
namespace {

// Whether `wide` holds every value of `narrow`.
bool holds_all(DataType wide, DataType narrow) {
  if (narrow == DataType::Bool) return true;
  return is_floating(wide) == is_floating(narrow) && size_of(wide) > size_of(narrow);
}

bool is_exact_in(DataType type, const Dim& size) {
  if (type != DataType::Float32 && type != DataType::Float64) return false;
  const std::int64_t limit = std::int64_t{1} << (type == DataType::Float32 ? 24 : 53);
  return size.range().low >= -limit && size.range().high <= limit;
}

}  // namespace

Dim Builder::broadcast_axis(const Dim& a, const Dim& b, std::size_t axis) {
  constexpr auto kBroadcastable = Requirement::Kind::Broadcastable;
  if (a == 1) return b;
  if (b == 1 || a == b || graph_.symbols.is_required(kBroadcastable, b, a)) return a;
  if (graph_.symbols.is_required(kBroadcastable, a, b)) return b;
  Dim size = a.is_constant() ? a : stretch(a, b);
  require(kBroadcastable, a, size, text("axis ", axis, " of the first operand"));
  require(kBroadcastable, b, size, text("axis ", axis, " of the second operand"));
  return size;
}

Dims Builder::broadcast_shape(const Dims& a, const Dims& b) {
  const std::size_t rank = std::max(a.size(), b.size());
  const auto size_at = [&](const Dims& shape, std::size_t axis) {
    return axis + shape.size() < rank ? Dim(1) : simplify(shape[axis + shape.size() - rank]);
  };
  Dims shape;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    shape.push_back(broadcast_axis(size_at(a, axis), size_at(b, axis), axis));
  }
  graph_.symbols.simplify_in_place(shape);
  return shape;
}

// Brings each axis of `x` to that of `shape`, except those that are certainly 1.
Value Builder::align_operand(Value x, const Dims& shape) {
  if (x->shape == shape) return x;
  x = with_rank(x, shape.size());
  Dims aligned = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (same(x->shape[axis], 1)) aligned[axis] = 1;
  }
  return aligned == x->shape ? x : broadcast(x, std::move(aligned));
}

Value Builder::apply(ScalarOp op, Values operands) {
  if (op == ScalarOp::Cast) invalid_model("Cast needs a type to cast to");
  if (std::ssize(operands) != arity(op)) {
    invalid_model(name_of(op), " has ", operands.size(), " operands, expected ", arity(op));
  }
  const bool selects = op == ScalarOp::Select;
  if (selects) check_type(operands[0], DataType::Bool, "the condition");
  const DataType type = operands[selects ? 1 : 0]->type;
  check_type(operands.back(), type, "the last operand");
  if (op == ScalarOp::MulAdd) check_type(operands[1], type, "the second operand");
  check_accepted(accepts(op, type), name_of(op), type);
  return apply_as(op, std::move(operands), is_comparison(op) ? DataType::Bool : type);
}

Value Builder::cast(Value x, DataType type) {
  if (x->type == type) return x;
  if (x->type == DataType::String || type == DataType::String) {
    unsupported("a cast from ", x->type, " to ", type, " is not supported");
  }
  if (x->applies(ScalarOp::Cast)) {
    const Value source = x->input();
    if (source->type == type && holds_all(x->type, type)) return source;
    const std::optional<Dims> sizes = is_integer(type) ? elements_at_hand(source) : std::nullopt;
    // A float saturates where an integer wraps.
    const Interval limits = limits_of(type);
    if (sizes && std::ranges::all_of(*sizes, [&](const Dim& size) {
          return is_exact_in(x->type, size) && size.range().low >= limits.low &&
                 size.range().high <= limits.high;
        })) {
      return cast(source, type);
    }
  }
  return apply_as(ScalarOp::Cast, {x}, type);
}

// Batch normalisation is arithmetic on short vectors, which takes less time to do than to plan.
Value Builder::fold_floats(ScalarOp op, const Values& operands, DataType type, const Dims& shape) {
  constexpr std::int64_t kMostElements = 4096;
  if (type != DataType::Float32 || !std::ranges::all_of(operands, &Node::is_constant)) return nullptr;
  const std::int64_t count = product(shape).constant_term();
  SmallVector<kernels::LoopOperand, 3> sources;
  bool is_uniform = true;
  for (const Value operand : operands) {
    const Tensor* data = stored_data(operand->unbroadcast()).get();
    if (data == nullptr || operand->type != type || count > kMostElements) return nullptr;
    if (data->size() != 1 && data->shape().element_count() != count) return nullptr;
    sources.push_back({data->data(), 0, data->size() == 1});
    is_uniform &= data->size() == 1;
  }
  for (kernels::LoopOperand& source : sources) source.repeated &= !is_uniform;
  Tensor result(type, constant_shape(is_uniform ? Dims(shape.size(), 1) : shape));
  kernels::find_loop(kernels::Isa::Scalar, op, type, type)(sources.data(), result.mutable_data(), 0, 1,
                                                           result.shape().element_count());
  return broadcast(constant(std::move(result)), shape);
}

// The operation runs on the operands as they were before any Broadcast, and its result is broadcast instead.
Value Builder::apply_as(ScalarOp op, Values operands, DataType type) {
  Dims shape = shape_of(operands[0]);
  for (const Value operand : operands) {
    if (operand->shape != shape) shape = broadcast_shape(shape, operand->shape);
  }
  if (const Value folded = fold_floats(op, operands, type, shape)) return folded;
  Dims narrow(shape.size(), 1);
  for (Value& operand : operands) {
    operand = align_operand(operand->unbroadcast(), shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!same(operand->shape[axis], 1)) narrow[axis] = shape[axis];
    }
  }
  Value result = fold_apply(op, operands, type, narrow);
  if (result == nullptr) result = emit(op::Apply{op}, std::move(operands), type, std::move(narrow));
  return result->shape == shape ? result : broadcast(result, std::move(shape));
}

}  // namespace kaon::graph
