#include "graph/origin.h"

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>

#include "base/small_vector.h"

namespace kaon::graph {

// A leaf, or the merger of two parts.
struct Origin::Part {
  Part() = default;
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  // Without recursion, since a chain of mergers may be as long as the model.
  ~Part() {
    while (!merged.empty()) {
      const std::shared_ptr<Part> part = std::move(merged.back());
      merged.pop_back();
      if (part.use_count() == 1) merged.insert(merged.end(), part->merged.begin(), part->merged.end());
    }
  }

  const Part* labelled = this;
  std::string label;
  std::optional<ModelNode> node;
  SmallVector<std::shared_ptr<Part>, 2> merged;
};

Origin::Origin(ModelNode node) : Origin(to_string(node)) { part_->node = std::move(node); }

Origin::Origin(std::string label) : part_(std::make_shared<Part>()) { part_->label = std::move(label); }

const std::string& Origin::operator*() const { return part_->labelled->label; }

Origin Origin::with(const Origin& other) const {
  if (!other || other == *this) return *this;
  if (!*this) return other;
  Origin both;
  both.part_ = std::make_shared<Part>();
  both.part_->labelled = part_->labelled;
  both.part_->merged = {part_, other.part_};
  return both;
}

std::vector<ModelNode> Origin::nodes() const {
  std::vector<ModelNode> nodes;
  std::unordered_set<const Part*> seen;
  for (std::vector<const Part*> waiting{part_.get()}; !waiting.empty();) {
    const Part* part = waiting.back();
    waiting.pop_back();
    if (part == nullptr || !seen.insert(part).second) continue;
    if (part->node) nodes.push_back(*part->node);
    for (const std::shared_ptr<Part>& inner : part->merged) waiting.push_back(inner.get());
  }
  std::ranges::sort(nodes, {}, &ModelNode::position);
  return nodes;
}

}  // namespace kaon::graph
