#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "graph/host_operation.h"

namespace kaon::onnx {

using HostPointer = std::shared_ptr<const graph::HostOperation>;

// The operations that count the runs of a model's random nodes. Its variants share them, or each would start
// a seed's series again. The key is a node's label, and how often an import has met that label before.
using RandomSeries = std::map<std::pair<std::string, int>, HostPointer>;

}  // namespace kaon::onnx
