// From trees as ONNX lists them to a Forest.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/forest.h"

namespace kaon::onnx {

struct ListedTrees {
  // In the order of TreeEnsemble's codes.
  enum class Mode : std::uint8_t { AtMost, Less, AtLeast, Greater, Equal, NotEqual, Member };

  // Links are as in Forest, and in range; the nodes are in any order.
  struct Node {
    Mode mode;
    bool missing_is_true;
    std::int64_t feature;
    std::span<const double> values;  // one, unless they are members
    Forest::Link if_true;
    Forest::Link if_false;
  };

  struct Weight {
    std::int32_t leaf;
    std::int64_t target;
    double value;
  };

  std::vector<Node> nodes;
  std::vector<Forest::Link> roots;
  std::vector<Weight> weights;
  std::int32_t leaf_count = 0;
  std::vector<double> values;  // of all nodes
};

// For features of `type`, float32 or float64. Throws on a cycle, and on a feature or a target out of range.
std::shared_ptr<const Forest> build_forest(const ListedTrees& trees, std::int64_t target_count,
                                           Combine combine, DataType type);

}  // namespace kaon::onnx
