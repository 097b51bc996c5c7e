#pragma once

#include "graph/dim.h"

namespace kaon::graph {

// The value of a size in a middling event. It steers choices between equally right ways to compute.
double typical_value(const Dim& dim);

}  // namespace kaon::graph
