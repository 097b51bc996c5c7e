#include "onnx/lower/tree_lists.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "onnx/lower/ml.h"

namespace kaon::onnx {
namespace {

using Link = Forest::Link;
using Mode = ListedTrees::Mode;

std::vector<double> tensor_numbers(const NodeContext& node, std::string_view name) {
  Builder& b = node.builder();
  const auto tensor = b.evaluate(b.cast(b.constant(node.tensor_attribute(name)), DataType::Float64));
  return {tensor->values<double>().begin(), tensor->values<double>().end()};
}

Ints list_of(const NodeContext& node, const std::string& name, std::size_t count) {
  Ints values = node.ints_attribute(name, Ints());
  require_length(name, values.size(), count);
  return values;
}

// What both forms say of each node in the same words.
struct NodeColumns {
  NodeColumns(const NodeContext& node, std::size_t count)
      : features(list_of(node, "nodes_featureids", count)),
        if_true(list_of(node, "nodes_truenodeids", count)),
        if_false(list_of(node, "nodes_falsenodeids", count)),
        missing(node.ints_attribute("nodes_missing_value_tracks_true", Ints())) {
    if (missing.empty()) missing.resize(count);
    require_length("nodes_missing_value_tracks_true", missing.size(), count);
  }

  Ints features, if_true, if_false, missing;
};

Mode mode_named(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"});
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) invalid_model("a node has the unknown mode '", name, "'");
  return static_cast<Mode>(found - kNames.begin());
}

// Finds a node by its tree's identifier and its own.
class NodeIndex {
 public:
  NodeIndex(const Ints& trees, const Ints& ids) : entries_(trees.size()) {
    for (std::size_t i = 0; i < trees.size(); ++i) entries_[i] = {trees[i], ids[i], i};
    const auto out_of_order = [](const Entry& a, const Entry& b) { return !precedes(a, b); };
    if (std::ranges::adjacent_find(entries_, out_of_order) == entries_.end()) return;
    std::ranges::sort(entries_, precedes);
    const auto repeated = std::ranges::adjacent_find(entries_, out_of_order);
    if (repeated != entries_.end())
      invalid_model("tree ", repeated->tree, " has node ", repeated->id, " twice");
  }

  std::size_t find(std::int64_t tree, std::int64_t id) {
    // Exporters number each tree's nodes in turn, so the last answer points at this one.
    const std::size_t guess = last_ + static_cast<std::size_t>(id) - static_cast<std::size_t>(last_id_);
    const auto is_at = [&](std::size_t at) {
      return at < entries_.size() && entries_[at].tree == tree && entries_[at].id == id;
    };
    last_ = is_at(guess)
                ? guess
                : std::ranges::lower_bound(entries_, Entry{tree, id, 0}, precedes) - entries_.begin();
    last_id_ = id;
    if (!is_at(last_)) invalid_model("tree ", tree, " has no node ", id);
    return entries_[last_].position;
  }

 private:
  struct Entry {
    std::int64_t tree, id;
    std::size_t position;
  };

  static bool precedes(const Entry& a, const Entry& b) {
    return a.tree != b.tree ? a.tree < b.tree : a.id < b.id;
  }

  std::vector<Entry> entries_;
  std::size_t last_ = 0;
  std::int64_t last_id_ = 0;
};

}  // namespace

std::vector<double> numbers_attribute(const NodeContext& node, const std::string& name) {
  if (node.has_attribute(name + "_as_tensor")) return tensor_numbers(node, name + "_as_tensor");
  return {node.floats_attribute(name).begin(), node.floats_attribute(name).end()};
}

ListedTrees read_identified_trees(const NodeContext& node, const std::string& prefix) {
  const auto modes = node.strings_attribute("nodes_modes");
  const std::size_t count = modes.size();
  const Ints tree_ids = list_of(node, "nodes_treeids", count);
  const NodeColumns columns(node, count);
  NodeIndex index(tree_ids, list_of(node, "nodes_nodeids", count));
  ListedTrees trees;
  trees.values = numbers_attribute(node, "nodes_values");
  require_length("nodes_values", trees.values.size(), count);

  std::vector<Link> links(count);
  Link splits = 0;
  for (std::size_t i = 0; i < count; ++i) links[i] = modes[i] == "LEAF" ? ~trees.leaf_count++ : splits++;
  trees.nodes.reserve(splits);
  std::unordered_set<std::int64_t> seen;
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t tree = tree_ids[i];
    // The first node that a tree lists is its root.
    if ((i == 0 || tree != tree_ids[i - 1]) && seen.insert(tree).second) trees.roots.push_back(links[i]);
    if (links[i] < 0) continue;
    trees.nodes.push_back({mode_named(modes[i]),
                           columns.missing[i] != 0,
                           columns.features[i],
                           {&trees.values[i], 1},
                           links[index.find(tree, columns.if_true[i])],
                           links[index.find(tree, columns.if_false[i])]});
  }

  const std::vector<double> values = numbers_attribute(node, prefix + "weights");
  const Ints owners = list_of(node, prefix + "treeids", values.size());
  const Ints leaves = list_of(node, prefix + "nodeids", values.size());
  const Ints targets = list_of(node, prefix + "ids", values.size());
  trees.weights.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    // Old exporters give weights to inner nodes too, where they have no effect.
    const Link link = links[index.find(owners[i], leaves[i])];
    if (link < 0) trees.weights.push_back({~link, targets[i], values[i]});
  }
  return trees;
}

ListedTrees read_positional_trees(const NodeContext& node) {
  const std::vector<double> modes = tensor_numbers(node, "nodes_modes");
  const std::size_t count = modes.size();
  const NodeColumns columns(node, count);
  const Ints true_is_leaf = list_of(node, "nodes_trueleafs", count);
  const Ints false_is_leaf = list_of(node, "nodes_falseleafs", count);
  ListedTrees trees;
  trees.values = tensor_numbers(node, "nodes_splits");
  require_length("nodes_splits", trees.values.size(), count);
  if (node.has_attribute("membership_values")) {
    std::ranges::copy(tensor_numbers(node, "membership_values"), std::back_inserter(trees.values));
  }

  const std::vector<double> weights = tensor_numbers(node, "leaf_weights");
  const Ints targets = list_of(node, "leaf_targetids", weights.size());
  for (const double weight : weights) {
    trees.weights.push_back({trees.leaf_count, targets[trees.leaf_count], weight});
    ++trees.leaf_count;
  }

  const auto link_to = [&](std::int64_t position, bool is_leaf) {
    if (position < 0 || position >= (is_leaf ? trees.leaf_count : std::ssize(modes))) {
      invalid_model("there is no ", is_leaf ? "leaf " : "node ", position);
    }
    return static_cast<Link>(is_leaf ? ~position : position);
  };
  for (const std::int64_t root : node.ints_attribute("tree_roots"))
    trees.roots.push_back(link_to(root, false));
  std::span<const double> sets = std::span(trees.values).subspan(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (!(modes[i] >= 0 && modes[i] <= static_cast<int>(Mode::Member))) {
      invalid_model("a node has the unknown mode ", modes[i]);
    }
    const auto mode = static_cast<Mode>(modes[i]);
    std::span<const double> values(&trees.values[i], 1);
    if (mode == Mode::Member) {
      if (sets.empty()) invalid_model("'membership_values' has too few sets");
      values = {sets.begin(), std::ranges::find_if(sets, [](double value) { return std::isnan(value); })};
      sets = sets.subspan(std::min(values.size() + 1, sets.size()));
    }
    trees.nodes.push_back({mode, columns.missing[i] != 0, columns.features[i], values,
                           link_to(columns.if_true[i], true_is_leaf[i] != 0),
                           link_to(columns.if_false[i], false_is_leaf[i] != 0)});
  }
  return trees;
}

}  // namespace kaon::onnx
