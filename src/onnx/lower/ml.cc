#include "onnx/lower/ml.h"

#include <array>
#include <numbers>

namespace kaon::onnx {
namespace {

// Winitzki's approximation of the inverse error function, which is what ONNX's reference defines Probit by.
Formula probit(const Formula& p) {
  constexpr double kShape = 0.147;
  const Formula x = 2 * p - 1;
  const Formula logarithm = log((1 - x) * (1 + x));
  const Formula middle = 2 / (std::numbers::pi * kShape) + logarithm / 2;
  return std::numbers::sqrt2 * x.apply(ScalarOp::Sign) *
         sqrt(sqrt(middle * middle - logarithm / kShape) - middle);
}

// A score of 0 stays 0, and takes no share.
Formula softmax_of_nonzero(Builder& b, const Formula& scores) {
  constexpr double kNearlyZero = 1e-7;
  const Formula kept = where(abs(scores) <= kNearlyZero, scores.like(-kInfinity), scores);
  return scores.like(b.softmax(kept, 1, UndefinedRow::ZeroIfMasked));
}

}  // namespace

Value floats_constant(const NodeContext& node, std::string_view attribute, const Dims& shape) {
  const auto values = node.floats_attribute(attribute);
  require_length(attribute, values.size(), graph::product(shape).constant_term());
  return node.builder().reshape(list_constant(node.builder(), values), shape);
}

Value matrix_constant(const NodeContext& node, std::string_view attribute, std::int64_t rows) {
  const std::int64_t count = std::ssize(node.floats_attribute(attribute));
  if (rows < 1 || count == 0 || count % rows != 0) {
    invalid_model("the attribute '", attribute, "' has ", count, " values, which do not make ", rows,
                  " rows");
  }
  return floats_constant(node, attribute, {rows, count / rows});
}

Tensor strings_or_ints(const NodeContext& node, std::string_view strings, std::string_view ints) {
  if (const auto texts = node.strings_attribute(strings); !texts.empty()) return {texts, {std::ssize(texts)}};
  const Ints values = node.ints_attribute(ints, Ints());
  if (values.empty()) invalid_model("neither '", strings, "' nor '", ints, "' is given");
  return Tensor(TensorView(values, {std::ssize(values)}));
}

Formula features_of(const NodeContext& node, DataType type) {
  Builder& b = node.builder();
  return {b, b.cast(rows_input(node), type)};
}

PostTransform post_transform_of(const NodeContext& node) {
  return static_cast<PostTransform>(
      node.choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}));
}

Formula transformed(Builder& b, const Formula& scores, PostTransform transform) {
  if (transform == PostTransform::Probit) return probit(scores);
  if (transform == PostTransform::None || scores->shape[1] == 1) return scores;
  if (transform == PostTransform::Logistic) return sigmoid(scores);
  return transform == PostTransform::Softmax ? scores.like(b.softmax(scores, 1))
                                             : softmax_of_nonzero(b, scores);
}

Formula both_classes(Builder& b, const Formula& score, PostTransform transform, bool is_margin) {
  const Formula opposed = score * list_constant(b, std::array{-1.F, 1.F});
  if (transform == PostTransform::Logistic) return sigmoid(opposed);
  const Formula pair = is_margin ? opposed : opposed + list_constant(b, std::array{1.F, 0.F});
  return transform == PostTransform::Probit ? probit(pair) : pair;
}

Value best_label(Builder& b, Value labels, Value scores) {
  return b.gather(labels, b.squeeze(b.top_k(scores, 1, 1, true), 1), 0);
}

Value either_label(Builder& b, Value labels, const Formula& is_second) {
  return b.squeeze(b.select(is_second, pick(b, labels, 0, 1), pick(b, labels, 0, 0)), 1);
}

}  // namespace kaon::onnx
