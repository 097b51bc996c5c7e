// Reductions, and the choice of the best elements along an axis.
#include <algorithm>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

using Axes = std::vector<int>;
// Keeps the reduced axes.
using Reducer = Value (*)(Builder&, Value, const Axes&);

template <Combine kCombine>
Value plain(Builder& b, Value x, const Axes& axes) {
  return b.reduce(kCombine, x, axes);
}

Value average(Builder& b, Value x, const Axes& axes) { return b.mean(x, axes); }

Value sum_of_squares(Builder& b, Value x, const Axes& axes) {
  return b.reduce(Combine::Sum, b.mul(x, x), axes);
}

Value l1_norm(Builder& b, Value x, const Axes& axes) { return b.reduce(Combine::Sum, abs({b, x}), axes); }

Value l2_norm(Builder& b, Value x, const Axes& axes) { return sqrt({b, sum_of_squares(b, x, axes)}); }

Value log_sum(Builder& b, Value x, const Axes& axes) { return log({b, b.reduce(Combine::Sum, x, axes)}); }

Value log_sum_exp(Builder& b, Value x, const Axes& axes) {
  const Formula largest(b, b.reduce(Combine::Max, x, axes));
  const Formula shift = where(abs(largest) < kInfinity, largest, 0);
  return shift + log_sum(b, exp(Formula(b, x) - shift), axes);
}

// For a reducer that needs floats.
template <Reducer kReducer>
Value real(Builder& b, Value x, const Axes& axes) {
  return b.cast(kReducer(b, is_floating(x->type) ? x : b.cast(x, DataType::Float64), axes), x->type);
}

Value finish(NodeContext& node, Value reduced, const Axes& axes) {
  return node.flag("keepdims", true) ? reduced : drop_axes(node.builder(), reduced, axes);
}

template <Reducer kReducer>
Value reduce(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  Axes axes;
  for (const std::int64_t axis : node.structural_ints("axes", 1).value_or(Ints())) {
    axes.push_back(to_axis(axis, x->rank()));
  }
  std::ranges::sort(axes);
  axes.erase(std::ranges::unique(axes).begin(), axes.end());
  if (axes.empty() && !node.flag("noop_with_empty_axes")) axes = axis_range(0, x->rank());
  return finish(node, kReducer(b, x, axes), axes);
}

template <Reducer kReducer>
Value global_pool(NodeContext& node, Builder& b) {
  require_min_rank(node.input(0), 2, "the input");
  return kReducer(b, node.input(0), axis_range(2, node.input(0)->rank()));
}

Value p_norm(Builder& b, Value x, const Axes& axes, std::int64_t p) {
  if (p < 1) invalid_model("p is ", p);
  if (p <= 2) return p == 1 ? l1_norm(b, x, axes) : l2_norm(b, x, axes);
  const Formula sum(b, b.reduce(Combine::Sum, abs({b, x}).apply(ScalarOp::Pow, p), axes));
  return sum.apply(ScalarOp::Pow, 1 / static_cast<double>(p));
}

Value global_lp_pool(NodeContext& node, Builder& b) {
  require_min_rank(node.input(0), 2, "the input");
  return p_norm(b, node.input(0), axis_range(2, node.input(0)->rank()), node.int_attribute("p", 2));
}

Value lp_normalization(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  const Formula norm(b,
                     p_norm(b, x, {node.axis_attribute("axis", -1, x->rank())}, node.int_attribute("p", 2)));
  return where(!norm.equals(0), x / norm, 0);
}

template <bool kLargest>
Value arg_best(NodeContext& node, Builder& b) {
  // As in NumPy and PyTorch, a NaN is the minimum too.
  const bool negates = !kLargest && is_floating(node.input(0)->type);
  const Value x = negates ? -Formula(b, node.input(0)) : node.input(0);
  const int axis = node.axis_attribute("axis", 0, x->rank());
  if (!node.flag("select_last_index")) return finish(node, b.top_k(x, axis, 1, kLargest || negates), {axis});
  const Formula from_end(b, b.top_k(reversed(b, x, axis), axis, 1, kLargest || negates));
  return finish(node, from_end.like(size_of_axis(b, x, axis) - 1) - from_end, {axis});
}

Value top_k(NodeContext& node, Builder& b) {
  const Value x = node.input(0);
  const int axis = node.axis_attribute("axis", -1, x->rank());
  const Value best =
      b.top_k(x, axis, only_size(node.sizes("k", 1, kAnySize), "k"), node.flag("largest", true));
  node.set_output(1, best);
  return gather_elements(b, x, best, axis);
}

}  // namespace

Family reduction_family() {
  return {"Reductions",
          {
              {kOnnx, "ArgMax", 1, arg_best<true>, "A NaN wins."},
              {kOnnx, "ArgMin", 1, arg_best<false>, "A NaN wins."},
              {kOnnx, "GlobalAveragePool", 1, global_pool<average>},
              {kOnnx, "GlobalLpPool", 2, global_lp_pool},
              {kOnnx, "GlobalMaxPool", 1, global_pool<plain<Combine::Max>>},
              {kOnnx, "LpNormalization", 1, lp_normalization},
              {kOnnx, "ReduceL1", 1, reduce<l1_norm>},
              {kOnnx, "ReduceL2", 1, reduce<real<l2_norm>>},
              {kOnnx, "ReduceLogSum", 1, reduce<real<log_sum>>},
              {kOnnx, "ReduceLogSumExp", 1, reduce<real<log_sum_exp>>},
              {kOnnx, "ReduceMax", 1, reduce<plain<Combine::Max>>},
              {kOnnx, "ReduceMean", 1, reduce<average>},
              {kOnnx, "ReduceMin", 1, reduce<plain<Combine::Min>>},
              {kOnnx, "ReduceProd", 1, reduce<plain<Combine::Product>>},
              {kOnnx, "ReduceSum", 1, reduce<plain<Combine::Sum>>},
              {kOnnx, "ReduceSumSquare", 1, reduce<sum_of_squares>},
              {kOnnx, "TopK", 1, top_k, "Always sorted. NaN counts as the largest value."},
          }};
}

}  // namespace kaon::onnx
