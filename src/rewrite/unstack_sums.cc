// Tensors that are stacked only to be summed along the new axis are added directly:
//
//   sum(stack(a, b) * w, axis)  =  a * w[0] + b * w[1]
//
// So are the few coordinates of a table of pairs, as in the distances between all points.
#include <algorithm>

#include "graph/estimate.h"
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

constexpr std::size_t kMostParts = 32;
constexpr std::int64_t kMostCoordinates = 8;
constexpr int kMaxDepth = 3;

class Unstacker {
 public:
  Unstacker(Rewriter& rewriter, int axis) : rewriter_(rewriter), b_(rewriter.builder()), axis_(axis) {}

  bool is_stack(Value x, int depth = 0) const {
    if (!rewriter_.has_one_use(x)) return false;
    if (const auto* concat = x->as<op::Concat>()) {
      return concat->axis == axis_ && x->inputs.size() <= kMostParts &&
             std::ranges::all_of(x->inputs, [&](Value part) { return part->shape[axis_] == 1; });
    }
    return x->is<op::Apply>() && depth < kMaxDepth &&
           std::ranges::any_of(
               x->inputs,
               [&](Value input) { return input->shape == x->shape && is_stack(input, depth + 1); });
  }

  // Whether `x` is a formula of operands that are all much smaller than it.
  bool is_of_pairs(Value x, bool is_own = false, int depth = 0) const {
    if (!x->is<op::Apply>() || depth > kMaxDepth || !(is_own || rewriter_.has_one_use(x))) return false;
    const double size = graph::typical_value(x->element_count());
    return std::ranges::all_of(x->inputs, [&](Value input) {
      const Value stored = input->unbroadcast();
      const bool squared = x->inputs == Values{input, input};
      return 8 * graph::typical_value(stored->element_count()) <= size ||
             is_of_pairs(input, squared, depth + 1);
    });
  }

  Value part(Value x, std::int64_t index, int depth = 0) {
    if (x->shape[axis_] == 1) return x;
    if (!x->is<op::Apply>() || !(is_stack(x, depth) || is_of_pairs(x, true, depth)))
      return b_.slice(x, axis_, index, 1);
    Values operands = x->inputs;
    for (Value& operand : operands) operand = part(operand, index, depth + 1);
    return b_.rebuild(x, std::move(operands));
  }

 private:
  Rewriter& rewriter_;
  Builder& b_;
  int axis_;
};

Value unstacked(Rewriter& rewriter, Value node) {
  const auto* reduce = node->as<op::Reduce>();
  if (reduce == nullptr || reduce->combine != Combine::Sum || node->type != DataType::Float32) return nullptr;
  Unstacker unstacker(rewriter, reduce->axis);
  const Value stack = node->input();
  const std::int64_t length = stack->shape[reduce->axis].constant().value_or(0);
  const bool is_short_row = reduce->axis + 1 == stack->rank() && length > 1 && length <= kMostCoordinates;
  if (!unstacker.is_stack(stack) && !(is_short_row && unstacker.is_of_pairs(stack))) return nullptr;
  Value sum = unstacker.part(stack, 0);
  for (std::int64_t index = 1; index < length; ++index) {
    sum = rewriter.builder().add(sum, unstacker.part(stack, index));
  }
  return sum;
}

}  // namespace

void unstack_sums(Rewriter& rewriter) {
  if (!rewriter.has<op::Reduce>()) return;
  rewriter.improve([&](Value node) { return unstacked(rewriter, node); });
}

}  // namespace kaon::rewrite
