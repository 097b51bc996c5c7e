// MatMul, any formula on the scores, Softmax and MatMul become one Attention. Masks that are put together
// from smaller tensors join the formula, so that they are never stored either.
#include <cmath>
#include <map>

#include "base/type_traits.h"
#include "graph/estimate.h"
#include "graph/shapes.h"
#include "rewrite/expression_builder.h"
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

constexpr int kMaxDepth = 24;

std::span<const Dim> matrix_of(Value x) { return std::span(x->shape).last(2); }

bool regroups_batch(Value x) {
  return x->is<op::Reshape>() && x->rank() >= 2 && x->input()->rank() >= 2 &&
         std::ranges::equal(matrix_of(x), matrix_of(x->input()));
}

bool spans_matrix(Value x) { return x->rank() >= 2 && matrix_of(x)[0] != 1 && matrix_of(x)[1] != 1; }

// Scores and weights stay in float32, which is what a model that rounds them approximates.
Value without_rounding(Value x) {
  const Value rounded = x->type == DataType::Float32 ? operand_of(x, ScalarOp::Cast) : nullptr;
  const Value source =
      rounded != nullptr && is_half(rounded->type) ? operand_of(rounded, ScalarOp::Cast) : nullptr;
  return source != nullptr && source->type == DataType::Float32 ? source : x;
}

// Strips constant factors off `x`, into `scale`.
Value without_factors(Builder& b, Value x, double& scale) {
  for (int depth = 0; depth < kMaxDepth; ++depth) {
    x = without_rounding(x);
    const auto scaled = with_factor(b, x);
    if (!scaled || !std::isnormal(static_cast<float>(scale * scaled->scalar))) break;
    scale *= scaled->scalar;
    x = scaled->other;
  }
  return x;
}

class Recognizer {
 public:
  Recognizer(Rewriter& rewriter, Value product)
      : rewriter_(rewriter), b_(rewriter.builder()), product_(product) {}

  Value attention() {
    // With fewer queries most lanes would idle, and there is little to store.
    constexpr double kFewestQueries = 4;
    if (graph::typical_value(matrix_of(product_)[0]) < kFewestQueries) return nullptr;
    shape_ = product_->shape;
    shape_.back() = product_->input(0)->shape.back();

    Value weights = without_rounding(product_->input(0));
    while (rewriter_.has_one_use(weights) && (regroups_batch(weights) || weights->is<op::Broadcast>())) {
      if (regroups_batch(weights)) regroupings_.push_back(weights);
      // A softmax over one key is not a softmax over its repeats.
      if (weights->input()->shape.back() != weights->shape.back()) return nullptr;
      weights = without_rounding(weights->input());
    }
    const auto* softmax = weights->as<op::Softmax>();
    if (softmax == nullptr || !rewriter_.has_one_use(weights)) return nullptr;

    adjust_.operands = {nullptr};  // the score
    const int result = add(weights->input(), 0);
    if (scores_ == nullptr || !adjust_.is_within_limits() ||
        result + 1 != std::ssize(adjust_.expression.entries())) {
      return nullptr;
    }
    Values inputs{queries_, keys_, product_->input(1)};
    inputs.insert(inputs.end(), adjust_.operands.begin() + 1, adjust_.operands.end());
    op::Attention attention{static_cast<float>(scale_), {}, softmax->undefined_row};
    if (result > 0) attention.adjust = adjust_.expression;
    return b_.emit(std::move(attention), std::move(inputs), DataType::Float32, product_->shape);
  }

 private:
  // `x` with the batch axes of the result, and the given last two.
  Value lift(Value x, const Dim& rows, const Dim& columns) {
    const auto batched = [&](const Dims& like) {
      return graph::splice(like, like.size() - 2, like.size(), matrix_of(x));
    };
    for (auto reshape = regroupings_.rbegin(); reshape != regroupings_.rend(); ++reshape) {
      const bool shared = graph::product(std::span(x->shape).first(x->rank() - 2)) == 1;
      x = shared
              ? b_.reshape(x, batched(Dims((*reshape)->rank(), 1)))
              : b_.reshape(b_.broadcast(x, batched((*reshape)->input()->shape)), batched((*reshape)->shape));
    }
    return b_.broadcast(x, graph::splice(shape_, shape_.size() - 2, shape_.size(), Dims{rows, columns}));
  }

  bool take_as_scores(Value x) {
    double scale = 1;
    const Value product = without_factors(b_, x, scale);
    if (scores_ != nullptr || !product->is<op::MatMul>() || product->type != DataType::Float32 ||
        !spans_matrix(product) || product->is_constant) {
      return false;
    }
    scores_ = product;
    const Dim depth = product->input(0)->shape.back();
    const int rank = product->rank();
    const Value queries = without_factors(b_, product->input(0), scale);
    const Value keys = b_.move_axis(without_factors(b_, product->input(1), scale), rank - 1, rank - 2);
    queries_ = lift(queries, shape_[shape_.size() - 2], depth);
    keys_ = lift(keys, shape_.back(), depth);
    scale_ = scale;
    return true;
  }

  // Whether `x` comes from nothing as large as a matrix, but is too large to store.
  bool is_made_of_vectors(Value x, int depth) const {
    if (!spans_matrix(x)) return true;
    if (depth > kMaxDepth || ++visits_ > kMaxDepth * kMaxDepth) return false;
    if (!x->is<op::Apply>() && !x->is<op::Broadcast>() && !regroups_batch(x)) return false;
    return std::ranges::all_of(x->inputs, [&](Value input) { return is_made_of_vectors(input, depth + 1); });
  }

  bool joins_formula(Value x, int depth) const {
    constexpr double kWorthStoring = 1 << 16;
    if (depth > kMaxDepth || !adjust_.is_within_limits()) return false;
    if (x->is<op::Broadcast>()) return true;
    if (!spans_matrix(x) || (!x->is<op::Apply>() && !regroups_batch(x))) return false;
    const Dim matrix = graph::product(matrix_of(x));
    const bool small = matrix.is_constant() && graph::typical_value(matrix) <= kWorthStoring;
    if (x->is_constant && small) return false;
    return rewriter_.has_one_use(x) || reaches_product(x, 0) || (!small && is_made_of_vectors(x, 0));
  }

  // Scores that are used twice, as in a soft cap or a leaky ReLU, are still not worth storing.
  bool reaches_product(Value x, int depth) const {
    if (x->is<op::MatMul>()) return scores_ == nullptr || scores_ == x;
    return depth < 4 && x->is<op::Apply>() && spans_matrix(x) &&
           std::ranges::any_of(x->inputs, [&](Value input) { return reaches_product(input, depth + 1); });
  }

  int add(Value x, int depth) {
    const auto key = std::pair(x, std::vector(regroupings_.begin(), regroupings_.end()));
    if (const auto known = entries_.find(key); known != entries_.end()) return known->second;
    return entries_[key] = add_new(x, depth);
  }

  int add_new(Value x, int depth) {
    if (take_as_scores(x)) return adjust_.expression.operand(0, DataType::Float32);
    if (!joins_formula(x, depth)) {
      const bool literal = x->is_constant && x->element_count() == 1;
      return adjust_.leaf(b_, literal ? x : lift(x, shape_[shape_.size() - 2], shape_.back()));
    }
    if (x->is<op::Broadcast>()) return add(x->input(), depth + 1);
    if (regroups_batch(x)) {
      regroupings_.push_back(x);
      const int entry = add(x->input(), depth + 1);
      regroupings_.pop_back();
      return entry;
    }
    std::vector<int> arguments;
    for (const Value input : x->inputs) arguments.push_back(add(input, depth + 1));
    return adjust_.expression.operation(x->as<op::Apply>()->op, arguments, x->type);
  }

  Rewriter& rewriter_;
  Builder& b_;
  Value product_;       // of the weights and the values
  Dims shape_;          // of the scores
  Values regroupings_;  // the Reshapes between the result and the value in hand
  std::map<std::pair<Value, std::vector<Value>>, int> entries_;
  ExpressionBuilder adjust_;
  Value scores_ = nullptr;
  Value queries_ = nullptr;
  Value keys_ = nullptr;
  double scale_ = 1;
  mutable int visits_ = 0;
};

}  // namespace

void recognize_attention(Rewriter& rewriter) {
  if (!rewriter.has<op::Softmax>()) return;
  rewriter.improve([&](Value node) {
    return node->is<op::MatMul>() && node->type == DataType::Float32 ? Recognizer(rewriter, node).attention()
                                                                     : nullptr;
  });
}

}  // namespace kaon::rewrite
