// The two ways in which a node's attributes list trees.
#pragma once

#include <string>

#include "onnx/lower/forest_builder.h"
#include "onnx/node_context.h"

namespace kaon::onnx {

// The attribute `name`, or `name`_as_tensor; empty if neither is set.
std::vector<double> numbers_attribute(const NodeContext& node, const std::string& name);

// As in TreeEnsembleClassifier and TreeEnsembleRegressor, where nodes have identifiers. The names of the
// weights' attributes start with `prefix`.
ListedTrees read_identified_trees(const NodeContext& node, const std::string& prefix);

// As in TreeEnsemble, where nodes are known by position.
ListedTrees read_positional_trees(const NodeContext& node);

}  // namespace kaon::onnx
