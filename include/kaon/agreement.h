// When an output agrees with what was expected: it has the same type and shape, the same integers, NaNs
// and infinities in the same places, and over its other elements
//   rms(actual - expected) <= tolerance * max(rms(expected), 0.01).
#pragma once

#include <string>

#include "kaon/export.h"
#include "kaon/tensor.h"

namespace kaon {

struct Difference {
  // What no tolerance excuses; empty if there is nothing.
  std::string fault;
  // The least tolerance that the finite elements meet.
  double error = 0;
  // The largest difference between two finite elements.
  double largest = 0;

  bool within(double tolerance) const { return fault.empty() && error <= tolerance; }
};

KAON_API Difference compare(const TensorView& actual, const TensorView& expected);

// For a model whose coarsest type is `lowest_precision`.
KAON_API double default_tolerance(DataType lowest_precision);

}  // namespace kaon
