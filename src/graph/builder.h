// The only way to add nodes to a graph. Each call checks types and shapes, works out the result's shape,
// records what must be checked in a run, and returns the simplest equal value: an existing node if there is
// one.
//
//   Value centered = b.sub(x, b.mean(x, {2}));
//
// Axes are in [0, rank). A misfit that is certain throws InvalidModel, without the origin: the caller adds
// it.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"
#include "graph/node_table.h"

namespace kaon::graph {

// Runs a graph without parameters on the real kernels, so that folded values have a run's bits.
using Evaluator = std::function<std::vector<Tensor>(const Graph&)>;

class Builder {
 public:
  Builder(Graph& graph, Evaluator evaluator) : graph_(graph), evaluator_(std::move(evaluator)) {}

  Graph& graph() { return graph_; }
  const Evaluator& evaluator() const { return evaluator_; }
  // Marks the nodes and requirements that follow.
  void set_origin(Origin origin) { origin_ = std::move(origin); }

  // Sources. Declare all parameters first; an axis without a size gets a fresh symbol.
  Value parameter(const std::string& name, DataType type,
                  const std::vector<std::optional<std::int64_t>>& shape);
  Value constant(TensorPointer tensor);
  Value constant(Tensor tensor);
  // Of rank 0. The value is converted as by Cast.
  Value scalar(double value, DataType type);
  // An int64 tensor of the given shape, or a vector.
  Value sizes(Dims elements, Dims shape);
  Value sizes(Dims elements);
  // An int64 of rank 0.
  Value size(const Dim& value);
  Value iota(const Dim& count);

  // Views.
  Value reshape(Value x, Dims shape);
  Value unsqueeze(Value x, int axis);
  // Requires the axis to have size 1.
  Value squeeze(Value x, int axis);
  Value transpose(Value x, const std::vector<int>& order);
  Value move_axis(Value x, int from, int to);
  // The caller keeps `start` and `count` within the axis.
  Value slice(Value x, int axis, const Dim& start, const Dim& count, std::int64_t step = 1);
  // To exactly `shape`, adding leading axes if need be. For ONNX's two-way Expand, see broadcast_shape.
  Value broadcast(Value x, Dims shape);
  Value concat(const Values& parts, int axis);

  // Element by element, with NumPy's broadcasting.
  Value apply(ScalarOp op, Values operands);
  Value cast(Value x, DataType type);
  Value add(Value a, Value b) { return apply(ScalarOp::Add, {a, b}); }
  Value sub(Value a, Value b) { return apply(ScalarOp::Sub, {a, b}); }
  Value mul(Value a, Value b) { return apply(ScalarOp::Mul, {a, b}); }
  Value div(Value a, Value b) { return apply(ScalarOp::Div, {a, b}); }
  Value select(Value condition, Value a, Value b) { return apply(ScalarOp::Select, {condition, a, b}); }

  // Along axes. Reduced axes stay, with size 1; an empty axis gives the combination's identity.
  Value reduce(Combine combine, Value x, std::vector<int> axes);
  Value mean(Value x, const std::vector<int>& axes);
  Value cumulate(Cumulation kind, Value x, int axis);
  Value softmax(Value x, int axis, UndefinedRow undefined_row = UndefinedRow::NaN);
  // Over all axes from `first_axis` on, as one.
  Value normalize(Value x, int first_axis, float epsilon, bool centered);
  // The positions only; gather_elements gives the values.
  Value top_k(Value x, int axis, const Dim& count, bool largest);

  // NumPy's matmul, vectors included.
  Value matmul(Value a, Value b);

  // Indexing. Indices are of any integer type; a negative one counts from the end, and a run checks them all.
  Value gather(Value data, Value indices, int axis);
  Value scatter(Value data, Value indices, Value updates, Combine combine);
  Value wrap_index(Value indices, const Dim& size);
  // The positions of the true elements of a bool vector. Their count is a fresh symbol.
  Value compact(Value mask);

  // The results of `operation`. A size that is not given depends on data, and becomes a fresh symbol.
  struct HostResult {
    DataType type;
    std::vector<std::optional<Dim>> shape;
  };
  Values host(std::shared_ptr<const HostOperation> operation, Values inputs,
              const std::vector<HostResult>& results);
  // The same for a Host, an If or a Loop, whose own list of results is left empty.
  Values call(Op op, Values inputs, const std::vector<HostResult>& results);

  // The elements of a small integer or bool tensor, if they are constants or expressions of sizes.
  std::optional<Dims> known_elements(Value x);
  // The same for any integer tensor of constant shape: what is not known is read in a run, into fresh symbols
  // that the run checks against `range`.
  Dims read_elements(Value x, Interval range = {INT64_MIN, INT64_MAX});
  // The data of `x`, or null unless it is constant.
  TensorPointer evaluate(Value x);

  // Sizes. `subject` names the given size in the error: "axis 1 of the bias".
  void require_equal(const Dim& given, const Dim& expected, std::string_view subject);
  void require_at_most(const Dim& given, const Dim& limit, std::string_view subject);
  Dim simplify(const Dim& dim) const { return graph_.symbols.simplify(dim); }
  Dims shape_of(Value x) const { return graph_.symbols.simplify(x->shape); }
  bool same(const Dim& a, const Dim& b) const {
    return a == b || (!(a.is_constant() && b.is_constant()) && simplify(a) == simplify(b));
  }
  Dims broadcast_shape(const Dims& a, const Dims& b);

  // Adds a node as it is given, unless an equal one exists.
  Value emit(Op op, Values inputs, DataType type, Dims shape);
  // `node`, which may be from another graph, on other inputs of the same types and shapes.
  Value rebuild(Value node, Values inputs);

 private:
  class Descent;

  void require(Requirement::Kind kind, const Dim& given, const Dim& expected, std::string_view subject,
               Requirement::Wording wording = Requirement::Wording::Given);
  void require_at_least(const Dim& given, const Dim& limit, std::string_view subject);
  void require_sizes(const Dims& shape);
  void require_index(std::int64_t index, const Dim& size);
  Value require_shape(Value x, const Dims& shape, std::string_view name);
  std::string with_origin(std::string_view subject) const;

  Value sizes_as(Dims elements, Dims shape, DataType type);
  // The elements of `x`, if they are at hand without running a kernel.
  std::optional<Dims> elements_at_hand(Value x) const;
  Dims bind(Value vector, Interval range);
  // Each fold gives null unless its result is a small tensor of sizes.
  Value fold_transpose(Value x, const std::vector<int>& order, const Dims& shape);
  Value fold_slice(Value x, const op::Slice& slice, const Dims& shape);
  Value fold_broadcast(Value x, const Dims& shape);
  Value fold_concat(const Values& parts, int axis, const Dims& shape);
  Value fold_gather(Value data, Value indices, int axis, const Dims& shape);
  Value fold_apply(ScalarOp op, const Values& operands, DataType type, const Dims& shape);
  Value fold_reduce(Combine combine, Value x, int axis, const Dims& shape);
  // Null unless the operands are stored floats, and few.
  Value fold_floats(ScalarOp op, const Values& operands, DataType type, const Dims& shape);
  Value fold_unless_wrapping(Dims elements, const Dims& shape, DataType type);

  // These give null where their rule does not apply.
  Value reshape_gather(Value gather, const Dims& shape);
  Value reshape_broadcast(Value broadcast, const Dims& shape);
  Value slice_concat(Value concat, const Dim& start, const Dim& count);
  Value gather_as_slice(Value data, Value indices, int axis, const Dims& shape);

  Value with_rank(Value x, std::size_t rank);
  Value align_operand(Value x, const Dims& shape);
  Dim broadcast_axis(const Dim& a, const Dim& b, std::size_t axis);
  Value apply_as(ScalarOp op, Values operands, DataType type);
  Value reduce_axis(Combine combine, Value x, int axis);

  Graph& graph_;
  Evaluator evaluator_;
  Origin origin_;
  NodeTable known_;
  std::unordered_map<Value, TensorPointer> evaluated_;
  std::unordered_map<Value, Dims> bound_;
  int descents_ = 0;
  bool verified_ = false;
};

}  // namespace kaon::graph
