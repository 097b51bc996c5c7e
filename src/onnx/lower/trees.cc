// Tree ensembles.
#include <algorithm>
#include <array>

#include "onnx/lower/ml.h"
#include "onnx/lower/tree_lists.h"

namespace kaon::onnx {
namespace {

// In the order of TreeEnsemble's codes.
enum class Aggregate : std::uint8_t { Average, Sum, Min, Max };

// Thresholds are compared exactly, so one that float32 cannot hold calls for float64.
DataType walking_type(const NodeContext& node, const ListedTrees& trees) {
  const auto is_wide = [](double value) {
    return value < static_cast<float>(value) || value > static_cast<float>(value);
  };
  const bool wide = node.input(0)->type == DataType::Float64 || std::ranges::any_of(trees.values, is_wide);
  return wide ? DataType::Float64 : DataType::Float32;
}

// [rows, targets]. `base` has a value for each target, or is empty.
Formula walk(const NodeContext& node, const ListedTrees& trees, std::int64_t targets, Aggregate aggregate,
             const std::vector<double>& base) {
  Builder& b = node.builder();
  constexpr std::array kCombines{Combine::Sum, Combine::Sum, Combine::Min, Combine::Max};
  const Formula x = features_of(node, walking_type(node, trees));
  auto forest = build_forest(trees, targets, kCombines[static_cast<std::size_t>(aggregate)], x->type);
  b.require_at_most(forest->feature_count, x->shape[1], "the number of features that the trees read");
  Formula scores(b, b.emit(graph::op::Trees{std::move(forest)}, {x}, x->type, {x->shape[0], targets}));
  if (aggregate == Aggregate::Average) scores = scores / std::max<std::size_t>(trees.roots.size(), 1);
  if (aggregate == Aggregate::Min || aggregate == Aggregate::Max) {
    const Formula untouched = scores.equals(aggregate == Aggregate::Min ? kInfinity : -kInfinity);
    scores = where(untouched, scores.like(0), scores);
  }
  if (base.empty()) return scores;
  require_length("base_values", base.size(), targets);
  return scores + b.cast(list_constant(b, base), x->type);
}

Value regressor(NodeContext& node, Builder& b) {
  constexpr std::array kAggregates{Aggregate::Sum, Aggregate::Average, Aggregate::Min, Aggregate::Max};
  const Formula scores =
      walk(node, read_identified_trees(node, "target_"), node.int_attribute("n_targets"),
           kAggregates[node.choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"})],
           numbers_attribute(node, "base_values"));
  node.set_output(0, transformed(b, scores.cast(DataType::Float32), post_transform_of(node)),
                  DataType::Float32);
  return nullptr;
}

// Two classes, of which the leaves name only one. Their sum speaks for the second class, whichever they name:
// it is a probability if no weight is negative, and otherwise a margin.
void classify_by_one_score(NodeContext& node, ListedTrees trees, Value labels, std::vector<double> base) {
  Builder& b = node.builder();
  const auto named = static_cast<std::size_t>(trees.weights[0].target);
  const bool is_margin =
      std::ranges::any_of(trees.weights, [](const auto& weight) { return weight.value < 0; });
  const bool stands_for_both = named == 0 && base.size() < 2;
  for (ListedTrees::Weight& weight : trees.weights) weight.target = 0;
  base = named < base.size() ? std::vector{base[named]} : std::vector<double>();
  const Formula sum = walk(node, trees, 1, Aggregate::Sum, base);
  node.set_output(0, either_label(b, labels, sum > (is_margin ? 0 : 0.5)));

  const Formula score = sum.cast(DataType::Float32);
  const PostTransform transform = post_transform_of(node);
  if (stands_for_both) return node.set_output(1, both_classes(b, score, transform, is_margin));
  const Value pair = pad_axis(b, score, 1, named == 1 ? 1 : 0, named == 0 ? 1 : 0, score.like(0));
  node.set_output(1, transformed(b, score.like(pair), transform));
}

Value classifier(NodeContext& node, Builder& b) {
  const Value labels = b.constant(strings_or_ints(node, "classlabels_strings", "classlabels_int64s"));
  const std::int64_t classes = labels->shape[0].constant_term();
  ListedTrees trees = read_identified_trees(node, "class_");
  std::vector<double> base = numbers_attribute(node, "base_values");
  const auto all_name = [&](std::int64_t target) {
    return std::ranges::count(trees.weights, target, &ListedTrees::Weight::target) ==
           std::ssize(trees.weights);
  };
  if (classes == 2 && all_name(0) != all_name(1)) {
    classify_by_one_score(node, std::move(trees), labels, std::move(base));
    return nullptr;
  }
  if (!base.empty() && std::ssize(base) < classes) base.resize(classes);
  const Formula scores = walk(node, trees, classes, Aggregate::Sum, base);
  node.set_output(1, transformed(b, scores.cast(DataType::Float32), post_transform_of(node)));
  return best_label(b, labels, scores);
}

template <class Enum>
Enum coded(const NodeContext& node, std::string_view name, Enum fallback, Enum last) {
  const std::int64_t code = node.int_attribute(name, static_cast<std::int64_t>(fallback));
  if (code < 0 || code > static_cast<std::int64_t>(last)) {
    invalid_model("the attribute '", name, "' has the unknown value ", code);
  }
  return static_cast<Enum>(code);
}

Value ensemble(NodeContext& node, Builder& b) {
  const Formula scores = walk(node, read_positional_trees(node), node.int_attribute("n_targets"),
                              coded(node, "aggregate_function", Aggregate::Sum, Aggregate::Max), {});
  return transformed(b, scores, coded(node, "post_transform", PostTransform::None, PostTransform::Probit))
      .cast(node.input(0)->type);
}

}  // namespace

Family trees_family() {
  constexpr std::string_view kOneTarget =
      "As in ONNX Runtime, a single target takes no transform but PROBIT.";
  return {"Tree ensembles",
          {
              {kOnnxMl, "TreeEnsemble", 5, ensemble, kOneTarget},
              {kOnnxMl, "TreeEnsembleClassifier", 1, classifier,
               "If the leaves name both of two classes, the better score gives the label."},
              {kOnnxMl, "TreeEnsembleRegressor", 1, regressor, kOneTarget},
          }};
}

}  // namespace kaon::onnx
