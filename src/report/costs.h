#pragma once

#include "kaon/inspect.h"
#include "plan/plan.h"

namespace kaon::report {

// Sets the costs and each step's work, unless the inputs have open axes and `sizes` is empty.
void add_costs(const plan::Plan& plan, const std::vector<TensorInfo>& inputs, const InputSizes& sizes,
               Inspection& inspection);

}  // namespace kaon::report
