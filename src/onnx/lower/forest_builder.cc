#include "onnx/lower/forest_builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/fail.h"

namespace kaon::onnx {
namespace {

using Link = Forest::Link;
using Mode = ListedTrees::Mode;

// Keeps the positions in a packed forest within 32 bits.
constexpr std::int64_t kMaxCount = std::int64_t{1} << 28;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

class SplitBuilder {
 public:
  SplitBuilder(const ListedTrees& trees, DataType type, Forest& forest)
      : trees_(trees),
        type_(type),
        forest_(forest),
        states_(trees.nodes.size()),
        links_(trees.nodes.size()) {}

  // Depth first, on a stack of its own: a tree may be as deep as it is large.
  Link add_tree(Link root) {
    std::vector<Link> path;
    const auto enter = [&](Link link) {
      if (link < 0 || states_[link] == State::Done) return false;
      if (states_[link] == State::Open) invalid_model("the nodes of a tree form a cycle");
      states_[link] = State::Open;
      path.push_back(link);
      return true;
    };
    for (enter(root); !path.empty();) {
      const ListedTrees::Node& node = trees_.nodes[path.back()];
      if (enter(node.if_true) || enter(node.if_false)) continue;
      links_[path.back()] = add_node(node, built(node.if_true), built(node.if_false));
      states_[path.back()] = State::Done;
      path.pop_back();
    }
    return built(root);
  }

 private:
  enum class State : std::uint8_t { New, Open, Done };

  Link built(Link link) const { return link < 0 ? link : links_[link]; }

  Link add_node(const ListedTrees::Node& node, Link yes, Link no) {
    if (node.feature < 0 || node.feature >= kMaxCount) invalid_model("a node reads feature ", node.feature);
    feature_ = static_cast<std::int32_t>(node.feature);
    forest_.feature_count = std::max(forest_.feature_count, feature_ + 1);
    if (node.mode == Mode::NotEqual) return among(node.values, no, yes, yes);
    const Link missing = node.missing_is_true ? yes : no;
    if (node.mode == Mode::Equal || node.mode == Mode::Member) return among(node.values, yes, no, missing);

    const bool negated = node.mode == Mode::AtLeast || node.mode == Mode::Greater;
    const double given = negated ? -node.values[0] : node.values[0];
    const double bound = node.mode == Mode::Less || node.mode == Mode::Greater ? below(given) : given;
    if (missing == no) return split(negated, bound, yes, no);
    // The opposite test, which a NaN fails too. With no bound, every number passes it.
    return split(!negated, std::isnan(bound) ? kInfinity : below(-bound), no, yes);
  }

  Link among(std::span<const double> values, Link yes, Link no, Link missing) {
    std::vector<double> sorted(values.begin(), values.end());
    std::erase_if(sorted, [](double value) { return std::isnan(value); });
    std::ranges::sort(sorted);
    const Link search = bisect(sorted, yes, no);
    return missing == no ? search : split(false, kInfinity, search, missing);
  }

  // A NaN ends at `no`.
  Link bisect(std::span<const double> sorted, Link yes, Link no) {
    if (sorted.empty()) return no;
    if (sorted.size() == 1) return split(false, sorted[0], split(true, -sorted[0], yes, no), no);
    const std::size_t half = sorted.size() / 2;
    const Link lower = bisect(sorted.first(half), yes, no);
    return split(false, sorted[half - 1], lower, bisect(sorted.subspan(half), yes, no));
  }

  // The largest number of the features' type that is less, or NaN if there is none.
  double below(double value) const {
    if (value == -kInfinity) return std::numeric_limits<double>::quiet_NaN();
    if (type_ == DataType::Float64) return std::nextafter(value, -kInfinity);
    return std::nextafter(static_cast<float>(value), static_cast<float>(-kInfinity));
  }

  Link split(bool negated, double threshold, Link first, Link second) {
    if (std::ssize(forest_.splits) >= kMaxCount) unsupported("the trees have over ", kMaxCount, " splits");
    forest_.splits.push_back({threshold, feature_, negated, {first, second}});
    return static_cast<Link>(forest_.splits.size() - 1);
  }

  const ListedTrees& trees_;
  DataType type_;
  Forest& forest_;
  std::vector<State> states_;
  std::vector<Link> links_;
  std::int32_t feature_ = 0;
};

void add_weights(const ListedTrees& trees, Forest& forest) {
  forest.leaf_starts.resize(trees.leaf_count + 1);
  for (const ListedTrees::Weight& weight : trees.weights) {
    if (weight.target < 0 || weight.target >= forest.target_count) {
      invalid_model("a leaf has a weight for target ", weight.target, ", and there are ",
                    forest.target_count);
    }
    ++forest.leaf_starts[weight.leaf + 1];
  }
  std::partial_sum(forest.leaf_starts.begin(), forest.leaf_starts.end(), forest.leaf_starts.begin());
  std::vector<std::int32_t> next = forest.leaf_starts;
  forest.weights.resize(trees.weights.size());
  for (const ListedTrees::Weight& weight : trees.weights) {
    forest.weights[next[weight.leaf]++] = {weight.value, static_cast<std::int32_t>(weight.target)};
  }
}

}  // namespace

std::shared_ptr<const Forest> build_forest(const ListedTrees& trees, std::int64_t target_count,
                                           Combine combine, DataType type) {
  if (target_count < 1 || target_count > kMaxCount)
    invalid_model("the trees have ", target_count, " targets");
  if (std::ssize(trees.roots) > kMaxCount) unsupported("there are over ", kMaxCount, " trees");
  auto forest = std::make_shared<Forest>();
  forest->target_count = static_cast<std::int32_t>(target_count);
  forest->combine = combine;
  add_weights(trees, *forest);
  SplitBuilder builder(trees, type, *forest);
  for (const Link root : trees.roots) forest->roots.push_back(builder.add_tree(root));
  return forest;
}

}  // namespace kaon::onnx
