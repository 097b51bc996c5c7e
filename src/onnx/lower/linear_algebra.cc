// Determinants, inverses and distances.
#include "onnx/lower/common.h"
#include "onnx/lower/host_results.h"

namespace kaon::onnx {
namespace {

// The input as float64 [count, n, n].
Value square_matrices(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  require_min_rank(x, 2, "the input");
  const Dim size = x->shape[x->rank() - 2];
  b.require_equal(x->shape.back(), size, "the last axis of a square matrix");
  return b.reshape(b.cast(x, DataType::Float64),
                   {graph::product(subshape(x->shape, 0, x->rank() - 2)), size, size});
}

// The reduced matrices, and the determinants.
Values eliminate(Builder& b, Value matrices) {
  return b.host(
      host::built_in(host::Eliminate{}), {matrices},
      {result_of_shape(DataType::Float64, matrices->shape), {DataType::Float64, {matrices->shape[0]}}});
}

Value determinant(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const Value determinants = eliminate(b, square_matrices(node, b))[1];
  return b.cast(b.reshape(determinants, subshape(x->shape, 0, x->rank() - 2)), x->type);
}

Value inverse(NodeContext& node, Builder& b) {
  const Value matrices = square_matrices(node, b);
  const Dim size = matrices->shape[1];
  const Value identity = positions(b, size, 1, 3).equals(positions(b, size, 2, 3)).cast(DataType::Float64);
  const Value reduced = eliminate(b, b.concat({matrices, b.broadcast(identity, matrices->shape)}, 2))[0];
  return b.cast(b.reshape(b.slice(reduced, 2, size, size), node.input(0)->shape), node.input(0)->type);
}

Value distances(NodeContext& node, Builder& b) {
  const Value first = node.input(0, 2), second = node.input(1, 2);
  b.require_equal(second->shape[1], first->shape[1], "axis 1 of input 1");
  const Formula gap = Formula(b, b.unsqueeze(first, 1)) - b.unsqueeze(second, 0);
  const Formula squared(b, b.squeeze(b.reduce(Combine::Sum, gap * gap, {2}), 2));
  return node.choice("metric", {"sqeuclidean", "euclidean"}) == 0 ? squared : sqrt(squared);
}

}  // namespace

Family linear_algebra_family() {
  return {"Linear algebra",
          {
              {kOnnx, "Det", 11, determinant},
              {kMicrosoft, "CDist", 1, distances},
              {kMicrosoft, "Inverse", 1, inverse},
          }};
}

}  // namespace kaon::onnx
