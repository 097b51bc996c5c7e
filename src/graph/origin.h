// Where a node came from. Copying and merging take constant time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kaon/model_node.h"

namespace kaon::graph {

class Origin {
 public:
  Origin() = default;
  explicit Origin(ModelNode node);
  // For what is no node of the model: "output 'y'".
  explicit Origin(std::string label);

  explicit operator bool() const { return part_ != nullptr; }
  // The label for messages: "Gather node 'lookup'".
  const std::string& operator*() const;
  bool operator==(const Origin&) const = default;

  // For a node that does the work of both. The label stays, if there is one.
  Origin with(const Origin& other) const;
  // All that have been merged, each once, in the model's order.
  std::vector<ModelNode> nodes() const;

 private:
  struct Part;
  std::shared_ptr<Part> part_;
};

}  // namespace kaon::graph
