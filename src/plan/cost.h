// How much work a step is, at the sizes in the registers.
#pragma once

#include "plan/plan.h"

namespace kaon::plan {

template <class... Kinds>
bool is_any(const Step& step) {
  return (std::holds_alternative<Kinds>(step.op) || ...);
}

double element_count(const Registers& shape, const std::int64_t* registers);
// Of a product of any kind; 0 for other steps.
double multiply_adds_per_row(const Step& step, const std::int64_t* registers);
// A rough figure, for a core with wide vectors.
double cycles_per_row(const Step& step, const std::int64_t* registers);

}  // namespace kaon::plan
