// Linear models and support vector machines.
#include <algorithm>

#include "onnx/lower/host_results.h"
#include "onnx/lower/ml.h"

namespace kaon::onnx {
namespace {

Value labels_of(const NodeContext& node) {
  return node.builder().constant(strings_or_ints(node, "classlabels_strings", "classlabels_ints"));
}

// Each row of `x` with each row of `vectors`.
Formula dot_products(Builder& b, Value x, Value vectors) {
  return {b, b.matmul(x, swap_last_axes(b, vectors))};
}

Formula linear_scores(const NodeContext& node, std::int64_t columns) {
  const Formula scores =
      dot_products(node.builder(), features_of(node), matrix_constant(node, "coefficients", columns));
  return node.floats_attribute("intercepts").empty()
             ? scores
             : scores + floats_constant(node, "intercepts", {columns});
}

Value linear_regressor(NodeContext& node, Builder& b) {
  const Formula scores = linear_scores(node, node.int_attribute("targets", 1));
  node.set_output(0, transformed(b, scores, post_transform_of(node)), DataType::Float32);
  return nullptr;
}

Value linear_classifier(NodeContext& node, Builder& b) {
  const Value labels = labels_of(node);
  const bool has_one_score = labels->shape[0] == 2 && node.floats_attribute("intercepts").size() == 1;
  const Formula scores = linear_scores(node, has_one_score ? 1 : labels->shape[0].constant_term());
  const PostTransform transform = post_transform_of(node);
  node.set_output(
      1, has_one_score ? both_classes(b, scores, transform, false) : transformed(b, scores, transform));
  return has_one_score ? either_label(b, labels, scores > 0) : best_label(b, labels, scores);
}

Formula squared_norms(Builder& b, const Formula& x) { return x.like(b.reduce(Combine::Sum, x * x, {1})); }

// exp(-gamma |x - v|^2), with the square expanded into a matrix product. Its terms cancel, so they are taken
// about the vectors' mean, and in float64 if they are still large.
Formula radial_kernel(Builder& b, Formula x, Formula vectors, double gamma) {
  constexpr float kLargestExponent = 64;
  const Value mean = b.mean(vectors, {0});
  const Value spread = b.reduce(Combine::Max, squared_norms(b, vectors - mean) * gamma, {0});
  const bool is_compact = b.evaluate(spread)->values<float>()[0] <= kLargestExponent;
  const DataType type = is_compact ? DataType::Float32 : DataType::Float64;
  x = x.cast(type) - b.cast(mean, type);
  vectors = vectors.cast(type) - b.cast(mean, type);
  const Formula exponent = dot_products(b, x, vectors * (2 * gamma)) +
                           swap_last_axes(b, squared_norms(b, vectors) * -gamma) +
                           squared_norms(b, x) * -gamma;
  return exp(exponent.cast(DataType::Float32));
}

// [rows, count]
Formula kernel_values(const NodeContext& node, std::int64_t count) {
  enum class Kernel : std::uint8_t { Linear, Polynomial, Radial, Sigmoid };
  Builder& b = node.builder();
  const auto kernel = static_cast<Kernel>(node.choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"}));
  const Formula x = features_of(node), vectors(b, matrix_constant(node, "support_vectors", count));
  b.require_equal(x->shape[1], vectors->shape[1], "the number of features");
  if (kernel == Kernel::Linear) return dot_products(b, x, vectors);
  const auto parameters = node.floats_attribute("kernel_params");
  require_length("kernel_params", parameters.size(), 3);
  if (kernel == Kernel::Radial) return radial_kernel(b, x, vectors, parameters[0]);
  const Formula inner = dot_products(b, x, vectors) * parameters[0] + parameters[1];
  return kernel == Kernel::Sigmoid ? tanh(inner) : inner.apply(ScalarOp::Pow, parameters[2]);
}

float first_rho(const NodeContext& node) {
  if (node.floats_attribute("rho").empty()) invalid_model("the attribute 'rho' is missing");
  return node.floats_attribute("rho")[0];
}

Value svm_regressor(NodeContext& node, Builder& b) {
  const std::int64_t count = node.int_attribute("n_supports", 0);
  const Formula x = count == 0 ? features_of(node) : kernel_values(node, count);
  const Formula score = dot_products(b, x, matrix_constant(node, "coefficients", 1)) + first_rho(node);
  node.set_output(0, node.flag("one_class") ? where(score > 0, score.like(1), -1) : score, DataType::Float32);
  return nullptr;
}

// A machine for each pair of classes i < j. A class's vectors have a coefficient for each of its rivals.
class Contests {
 public:
  Contests(const NodeContext& node, const Ints& vectors_per_class)
      : node_(node), b_(node.builder()), counts_(vectors_per_class), classes_(std::ssize(counts_)) {
    const std::int64_t pairs = classes_ * (classes_ - 1) / 2;
    require_length("rho", node.floats_attribute("rho").size(), pairs);
    pair_of_side_.resize(2 * pairs);
    for (std::int64_t i = 0; i < classes_; ++i) {
      for (std::int64_t j = i + 1; j < classes_; ++j) {
        pair_of_side_[side(i, j)] = pair_of_side_[side(j, i)] = std::ssize(first_sides_);
        first_sides_.push_back(side(i, j));
        second_sides_.push_back(side(j, i));
      }
    }
  }

  // [rows, pairs]: positive where i wins.
  Formula decisions() const {
    const Value coefficients = matrix_constant(node_, "coefficients", classes_ - 1);
    const std::int64_t total = coefficients->shape[1].constant_term();
    const Value kernel = kernel_values(node_, total);
    Values by_class;
    std::int64_t start = 0;
    for (const std::int64_t count : counts_) {
      if (count < 0 || count > total - start) break;
      by_class.push_back(
          dot_products(b_, b_.slice(kernel, 1, start, count), b_.slice(coefficients, 1, start, count)));
      start += count;
    }
    if (start != total || by_class.size() != counts_.size()) {
      invalid_model("'vectors_per_class' does not add up to the ", total, " support vectors");
    }
    const Value sides = b_.concat(by_class, 1);
    return columns(sides, first_sides_) + columns(sides, second_sides_) + per_pair("rho");
  }

  // [rows, classes]
  Value votes(const Formula& decisions) const {
    std::vector<float> is_second(pair_of_side_.size());
    for (const std::int64_t second : second_sides_) is_second[second] = 1;
    const Formula first_wins = columns((decisions > 0).cast(DataType::Float32), pair_of_side_);
    const Value wins = b_.reshape(abs(first_wins - list_constant(b_, is_second)),
                                  {decisions->shape[0], classes_, classes_ - 1});
    return b_.squeeze(b_.reduce(Combine::Sum, wins, {2}), 2);
  }

  // [rows, classes]
  Formula probabilities(const Formula& decisions) const {
    constexpr double kLeast = 1e-7;
    const Formula pairs = sigmoid(-(decisions * per_pair("prob_a") + per_pair("prob_b")));
    return pairs.like(b_.host(host::built_in(host::Coupling{classes_}),
                              {pairs.at_least(kLeast).at_most(1 - kLeast)},
                              {{DataType::Float32, {pairs->shape[0], classes_}}, scratch_result()})[0]);
  }

 private:
  // The place of `own`'s part in its contest with `rival`.
  std::int64_t side(std::int64_t own, std::int64_t rival) const {
    return own * (classes_ - 1) + (rival > own ? rival - 1 : rival);
  }
  Formula columns(Value x, const Ints& positions) const {
    return {b_, b_.gather(x, list_constant(b_, positions), 1)};
  }
  Value per_pair(std::string_view name) const {
    return floats_constant(node_, name, {std::ssize(first_sides_)});
  }

  const NodeContext& node_;
  Builder& b_;
  Ints counts_;
  std::int64_t classes_;
  Ints first_sides_, second_sides_, pair_of_side_;
};

Value svm_classifier(NodeContext& node, Builder& b) {
  const Value labels = labels_of(node);
  const std::int64_t classes = labels->shape[0].constant_term();
  const PostTransform transform = post_transform_of(node);
  const Ints counts = node.ints_attribute("vectors_per_class", Ints());
  if (std::ranges::count(counts, 0) == std::ssize(counts)) {
    const Formula scores =
        dot_products(b, features_of(node), matrix_constant(node, "coefficients", classes)) + first_rho(node);
    node.set_output(1, transformed(b, scores, transform));
    return best_label(b, labels, scores);
  }
  require_length("vectors_per_class", counts.size(), classes);
  const Contests contests(node, counts);
  const Formula decisions = contests.decisions();
  if (!node.floats_attribute("prob_a").empty()) {
    node.set_output(1, transformed(b, contests.probabilities(decisions), transform));
  } else if (classes == 2) {
    node.set_output(1, both_classes(b, decisions, transform, transform == PostTransform::None));
  } else {
    node.set_output(1, transformed(b, decisions, transform));
  }
  return best_label(b, labels, contests.votes(decisions));
}

}  // namespace

Family linear_models_family() {
  return {"Linear models and support vector machines",
          {
              {kOnnxMl, "LinearClassifier", 1, linear_classifier},
              {kOnnxMl, "LinearRegressor", 1, linear_regressor,
               "As in ONNX Runtime, a single target takes no transform but PROBIT."},
              {kOnnxMl, "SVMClassifier", 1, svm_classifier},
              {kOnnxMl, "SVMRegressor", 1, svm_regressor, "As in ONNX Runtime, it takes no transform."},
          }};
}

}  // namespace kaon::onnx
