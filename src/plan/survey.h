// What a plan does, and what that costs at the sizes in the registers.
#pragma once

#include <string>
#include <vector>

#include "kaon/profile.h"
#include "plan/plan.h"

namespace kaon::plan {

// The plan's own steps in order, without those of bodies.
std::vector<const Step*> steps_of(const Plan& plan);
// Numbers the plan's steps from `first` on, then those of its bodies.
std::vector<StepInfo> number_steps(Plan& plan, std::size_t first = 0);
// As name_of, but "Copy" for a Map that computes nothing, and a Host operation's own name.
std::string operation_of(const Step& step);

double bytes_touched(const Step& step, const Operand& operand, const std::int64_t* registers);
Work work_of(const Step& step, const std::int64_t* registers);
// Before they are packed.
std::size_t weight_bytes_of(const Step& step);

// Of one thread, without what kernels and bodies keep for themselves.
std::size_t planned_bytes(const Plan& plan, const std::int64_t* registers);
// The arenas of the stages lie one above the other. The plan must list its lodgers, and have its steps
// numbered.
MemoryPlan memory_of(const Plan& plan, const std::int64_t* registers);

}  // namespace kaon::plan
