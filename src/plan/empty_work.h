// A step whose rows are empty is not run, since an empty tensor may have any number of rows, and other axes
// of any length. Nor is a group of such steps: the plan gives it no rows.
#pragma once

#include "plan/plan.h"

namespace kaon::plan {

// The sizes of which any one, by being 0, leaves the step nothing to do.
inline Registers sizes_that_may_idle(const Step& step, const RegisterTable& program) {
  Registers sizes;
  if (!graph::is_idle_when_empty(step.op)) return sizes;
  for (const Register size : step.operands.back().shape) {
    if (program.constant(size).value_or(0) == 0) sizes.push_back(size);
  }
  return sizes;
}

}  // namespace kaon::plan
