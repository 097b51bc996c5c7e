#include "kernels/forest.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace kaon::kernels {
namespace {

using Link = Forest::Link;

struct Subtree {
  static constexpr std::int32_t kMixed = -1;

  int depth;
  std::int32_t target;  // of the one weight of each of its leaves
};

// By split.
class Subtrees {
 public:
  explicit Subtrees(const Forest& forest) : forest_(forest) {
    subtrees_.reserve(forest.splits.size());
    for (const Forest::Split& split : forest.splits) {
      const Subtree first = at(split.branches[0]), second = at(split.branches[1]);
      subtrees_.push_back({std::max(first.depth, second.depth) + 1,
                           first.target == second.target ? first.target : Subtree::kMixed});
    }
  }

  Subtree at(Link link) const {
    if (link >= 0) return subtrees_[link];
    const std::int32_t start = forest_.leaf_starts[~link];
    return {0, forest_.leaf_starts[~link + 1] == start + 1 ? forest_.weights[start].target : Subtree::kMixed};
  }

 private:
  const Forest& forest_;
  std::vector<Subtree> subtrees_;
};

// What each record stands for: the roots, then each tree's branches level by level. `pairs` gets the
// position of each split's branches.
std::vector<Link> order_records(const Forest& forest, const std::vector<Link>& roots,
                                std::vector<std::int32_t>& pairs) {
  std::vector<Link> order = roots;
  order.reserve(roots.size() + 2 * forest.splits.size());
  const auto expand = [&](Link link) {
    if (link < 0 || pairs[link] != 0) return;
    pairs[link] = static_cast<std::int32_t>(order.size());
    for (const Link branch : forest.splits[link].branches) order.push_back(branch);
  };
  std::size_t next = roots.size();
  for (const Link root : roots) {
    for (expand(root); next < order.size(); ++next) expand(order[next]);
  }
  return order;
}

}  // namespace

template <class T>
PackedForest<T>::PackedForest(const Forest& forest)
    : feature_bits(std::bit_width(static_cast<unsigned>(std::max(forest.feature_count - 1, 0)))),
      tree_count(static_cast<std::int32_t>(forest.roots.size())),
      target_count(forest.target_count),
      depth(0),
      combine(forest.combine) {
  const Subtrees subtrees(forest);
  const auto target_of = [&](Link root) { return subtrees.at(root).target; };
  std::vector<Link> roots = forest.roots;
  for (const Link root : roots) depth = std::max(depth, subtrees.at(root).depth);
  const bool has_runs = combine == Combine::Sum && std::ranges::count(roots, Subtree::kMixed, target_of) == 0;
  if (has_runs) {
    std::ranges::stable_sort(roots, {}, target_of);
    for (std::int32_t tree = 0; tree < tree_count; ++tree) {
      if (runs.empty() || runs.back().target != target_of(roots[tree]))
        runs.push_back({target_of(roots[tree]), 0});
      runs.back().end = tree + 1;
    }
  } else {
    weights = forest.weights;
    leaf_starts = forest.leaf_starts;
  }

  std::vector<std::int32_t> pairs(forest.splits.size());
  const std::vector<Link> order = order_records(forest, roots, pairs);
  if (feature_bits + static_cast<int>(std::bit_width(order.size())) > std::numeric_limits<Word>::digits) {
    feature_bits = 0;
    features.resize(order.size());
  }
  records.reserve(order.size());
  for (const Link link : order) {
    const auto position = static_cast<Word>(records.size());
    if (link < 0) {
      records.push_back({has_runs ? static_cast<T>(forest.weights[forest.leaf_starts[~link]].value)
                                  : std::bit_cast<T>(static_cast<Word>(~link)),
                         position << feature_bits});
      continue;
    }
    const Forest::Split& split = forest.splits[link];
    const Word sign = split.negated ? std::numeric_limits<Word>::min() : 0;
    records.push_back(
        {static_cast<T>(split.threshold), sign | static_cast<Word>(pairs[link]) << feature_bits});
    (features.empty() ? records.back().link : features[position]) |= split.feature;
  }
}

template struct PackedForest<float>;
template struct PackedForest<double>;

}  // namespace kaon::kernels
