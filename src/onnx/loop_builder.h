// Loops over operands, for every lowering that repeats something.
#pragma once

#include <functional>
#include <vector>

#include "onnx/region.h"

namespace kaon::onnx {

// What one iteration gives.
struct Iteration {
  Operands carried{};
  std::vector<TypedValue> appended{};  // each is joined, along axis 0, to those of the iterations before
  graph::Value goes_on = nullptr;      // a bool of rank 0; null for true
};

// `number` is an int64 of rank 0. Outer values must be captured.
using LoopBody = std::function<Iteration(Region& region, graph::Value number, Operands carried)>;

// Returns the last carried operands, then the appended tensors. `trips` is an int64 and `starts` a bool or
// null, both of rank 0. `body` is called again until what it is given has room for what it carries on.
Operands build_loop(Region& outer, graph::Value trips, graph::Value starts, const Operands& initial,
                    const LoopBody& body);

}  // namespace kaon::onnx
