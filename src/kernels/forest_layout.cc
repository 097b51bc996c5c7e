#include "kernels/forest.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <unordered_map>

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

template <class T>
class Packer {
  using Packed = PackedForest<T>;

 public:
  Packer(const Forest& forest, Packed& packed)
      : forest_(forest), packed_(packed), pairs_(forest.splits.size()) {
    packed.records.reserve(forest.roots.size() + 2 * forest.splits.size() + Packed::kGroupTrees);
  }

  // The roots, and then their branches level by level.
  void add_group(std::span<const Link> roots, int depth, std::int32_t target) {
    const auto first = static_cast<std::uint32_t>(packed_.records.size());
    packed_.groups.push_back({first, depth, target});
    std::vector<Link> order(roots.begin(), roots.end());
    order.resize(Packed::kGroupTrees, empty_leaf());
    for (std::size_t i = 0; i < order.size(); ++i) {
      const Link link = order[i];
      if (link < 0) {
        packed_.records.push_back({leaf_value(link, target), 0, first + static_cast<std::uint32_t>(i) - 1});
        continue;
      }
      const Forest::Split& split = forest_.splits[link];
      if (pairs_[link] == 0) {
        pairs_[link] = first + static_cast<std::uint32_t>(order.size());
        order.insert(order.end(), split.branches.begin(), split.branches.end());
      }
      packed_.records.push_back({static_cast<T>(split.threshold), column_of(split), pairs_[link]});
    }
  }

 private:
  // One past the forest's own.
  Link empty_leaf() const { return ~static_cast<Link>(forest_.leaf_starts.size() - 1); }

  T leaf_value(Link link, std::int32_t target) const {
    T value = 0;
    const std::int32_t leaf = ~link;
    if (target == Packed::kAnyTarget) {
      std::memcpy(&value, &leaf, sizeof leaf);
    } else if (link != empty_leaf()) {
      value = static_cast<T>(forest_.weights[forest_.leaf_starts[leaf]].value);
    }
    return value;
  }

  std::uint32_t column_of(const Forest::Split& split) {
    std::uint32_t& column = columns_[split.negated ? ~split.feature : split.feature];
    if (column == 0) {
      packed_.columns.push_back({static_cast<T>(split.negated ? -1 : 1), split.feature});
      column = static_cast<std::uint32_t>(packed_.columns.size());
    }
    return column;
  }

  const Forest& forest_;
  Packed& packed_;
  std::vector<std::uint32_t> pairs_;  // by split, the position of its branches
  std::unordered_map<std::int32_t, std::uint32_t> columns_;
};

}  // namespace

template <class T>
PackedForest<T>::PackedForest(const Forest& forest)
    : target_count(forest.target_count), combine(forest.combine) {
  const Subtrees subtrees(forest);
  const auto is_mixed = [&](Link root) { return subtrees.at(root).target == Subtree::kMixed; };
  const bool has_lists = combine != Combine::Sum || std::ranges::any_of(forest.roots, is_mixed);
  if (has_lists) {
    weights = forest.weights;
    leaf_starts = forest.leaf_starts;
    leaf_starts.push_back(leaf_starts.back());
  }
  const auto target_of = [&](Link root) { return has_lists ? kAnyTarget : subtrees.at(root).target; };
  std::vector<Link> roots = forest.roots;
  std::ranges::stable_sort(roots, {}, target_of);

  Packer<T> packer(forest, *this);
  for (auto first = roots.begin(), end = first; first != roots.end(); first = end) {
    int depth = 0;
    for (; end != roots.end() && end - first < kGroupTrees && target_of(*end) == target_of(*first); ++end) {
      depth = std::max(depth, subtrees.at(*end).depth);
    }
    packer.add_group({first, end}, depth, target_of(*first));
  }
}

template struct PackedForest<float>;
template struct PackedForest<double>;

}  // namespace kaon::kernels
