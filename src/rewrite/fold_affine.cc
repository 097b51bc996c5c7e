// A product with constant weights becomes a Dense, and takes in the constant scales and shifts around it:
// biases, batch normalisation, a second linear layer. A Conv or a Normalize takes in those that follow it.
#include <algorithm>
#include <cmath>

#include "rewrite/match.h"
#include "rewrite/passes.h"
#include "rewrite/weight_range.h"

namespace kaon::rewrite {
namespace {

// x * constant, x / constant, x + constant or x - constant, with one constant for each column.
struct Affine {
  Value x;
  ScalarOp op;
  Value vector;

  bool scales() const { return op == ScalarOp::Mul || op == ScalarOp::Div; }
};

std::optional<Affine> as_affine(Builder& b, Value node) {
  const auto* apply = node->as<op::Apply>();
  if (apply == nullptr || node->type != DataType::Float32 || node->rank() == 0) return std::nullopt;
  const ScalarOp op = apply->op;
  const bool commutes = op == ScalarOp::Add || op == ScalarOp::Mul;
  if (!commutes && op != ScalarOp::Sub && op != ScalarOp::Div) return std::nullopt;
  const std::size_t side = commutes && node->input(0)->is_constant ? 0 : 1;
  const Value constant = node->input(side), x = node->input(1 - side);
  const Dim columns = node->shape.back();
  if (!constant->is_constant || !columns.is_constant() || x->shape != node->shape ||
      constant->element_count() != constant->shape.back()) {
    return std::nullopt;
  }
  return {{x, op, b.broadcast(b.reshape(constant, {constant->shape.back()}), {columns})}};
}

class AffineFolder {
 public:
  explicit AffineFolder(Rewriter& rewriter) : rewriter_(rewriter), b_(rewriter.builder()), range_(b_) {}

  Value fold(Value node) {
    if (node->is<op::MatMul>()) return from_product(node);
    if (node->is<op::Normalize>()) return with_centered_weights(node);
    const std::optional<Affine> affine = as_affine(b_, node);
    if (!affine) return nullptr;
    const Value target = sole_producer(rewriter_, node, affine->x);
    if (target == nullptr) return nullptr;
    if (target->applies(ScalarOp::Max)) return through_rectifier(node, *affine, target);
    if (!target->is<op::Dense>() && !target->is<op::Conv>() && !target->is<op::Normalize>()) return nullptr;
    if (affine->scales() && !is_tame(b_, affine->op, affine->vector)) return nullptr;

    // All have a factor and a shift as their other inputs.
    Values inputs = target->inputs;
    if (inputs.size() == 1)
      inputs.insert(inputs.end(), {filled(b_, 1, node->shape.back()), filled(b_, 0, node->shape.back())});
    if (affine->scales()) inputs[1] = range_.scaled(inputs[1], affine->op, affine->vector);
    if (inputs[1] == nullptr) return nullptr;
    const bool is_first_bias = affine->op == ScalarOp::Add && scalar_value(b_, inputs[2]) == 0.0;
    inputs[2] = is_first_bias ? affine->vector : b_.apply(affine->op, {inputs[2], affine->vector});
    return b_.reshape(b_.emit(target->op, std::move(inputs), target->type, target->shape), node->shape);
  }

 private:
  // Only a power of two, which changes no rounding.
  Value through_rectifier(Value node, const Affine& affine, Value rectifier) {
    const std::optional<double> factor = scalar_value(b_, affine.vector);
    const Value product = other_if(with_scalar(b_, rectifier, ScalarOp::Max), 0);
    int exponent = 0;
    if (!affine.scales() || !factor || std::frexp(*factor, &exponent) != 0.5 || product == nullptr ||
        !below_row_reshape(product)->is<op::Dense>()) {
      return nullptr;
    }
    const Value scaled = fold(b_.apply(affine.op, {product, b_.scalar(*factor, node->type)}));
    if (scaled == nullptr) return nullptr;
    Values operands = rectifier->inputs;
    std::ranges::replace(operands, product, scaled);
    return b_.reshape(b_.apply(ScalarOp::Max, operands), node->shape);
  }

  // If each row of the weights has mean zero, so has each row of the product.
  Value with_centered_weights(Value node) {
    op::Normalize normalize = *node->as<op::Normalize>();
    const Value product = below_row_reshape(node->input());
    if (!normalize.centered || !product->is<op::Dense>() || !rewriter_.has_one_use(node->input()) ||
        !rewriter_.has_one_use(product)) {
      return nullptr;
    }
    const auto centered = [&](Value x) {
      // Twice, since a large mean leaves its rounding error behind.
      for (int pass = 0; pass < 2; ++pass) x = b_.sub(x, b_.mean(x, {x->rank() - 1}));
      return x;
    };
    normalize.centered = false;
    Values inputs = node->inputs;
    inputs[0] = b_.reshape(
        dense(b_, product->input(0), centered(product->input(1)), centered(product->input(2))), node->shape);
    return b_.emit(normalize, std::move(inputs), node->type, node->shape);
  }

  Value from_product(Value node) {
    Value x = node->input(0), weights = node->input(1);
    const Dims matrix(weights->shape.end() - 2, weights->shape.end());
    if (node->type != DataType::Float32 || !is_weight_matrix(weights)) return nullptr;
    weights = b_.reshape(weights, matrix);
    Value bias = filled(b_, 0, matrix[1]);
    const auto shift_by = [&](Value vector) { return b_.matmul(vector, weights); };
    for (x = below_own_reshape(x); rewriter_.has_one_use(x); x = below_own_reshape(x)) {
      if (const std::optional<Affine> affine = as_affine(b_, x); affine && can_precede(*affine)) {
        if (affine->scales()) {
          const Value scaled = range_.scaled(weights, affine->op, affine->vector, true);
          if (scaled == nullptr) break;
          weights = scaled;
        } else {
          bias = b_.apply(affine->op, {bias, shift_by(affine->vector)});
        }
        x = affine->x;
      } else if (x->is<op::Dense>() && merging_saves_work(x->input(1), weights)) {
        const Value merged = range_.product(x->input(1), weights);
        if (merged == nullptr) break;
        bias = b_.add(bias, shift_by(x->input(2)));
        weights = merged;
        x = x->input(0);
      } else {
        break;
      }
    }
    return b_.reshape(dense(b_, x, weights, bias), node->shape);
  }

  Value below_own_reshape(Value x) const { return rewriter_.has_one_use(x) ? below_row_reshape(x) : x; }

  // Taking a large mean from raw data is exact, and would not be after the product. A modest shift that
  // follows a scale is part of a normalisation, whose data are modest too.
  bool can_precede(const Affine& affine) {
    constexpr float kModest = 256;
    if (affine.scales()) return is_tame(b_, affine.op, affine.vector);
    const std::optional<Affine> before = as_affine(b_, affine.x);
    return before && before->scales() && is_tame(b_, affine.op, affine.vector, kModest);
  }

  static bool merging_saves_work(Value first, Value second) {
    const Dim merged = first->shape[0] * second->shape[1];
    return known_less(merged, first->element_count() + second->element_count());
  }

  Rewriter& rewriter_;
  Builder& b_;
  WeightRange range_;
};

}  // namespace

void fold_affine(Rewriter& rewriter) {
  AffineFolder folder(rewriter);
  rewriter.improve([&](Value node) { return folder.fold(node); });
}

}  // namespace kaon::rewrite
