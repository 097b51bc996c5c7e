// Prints a plan as a class derived from standalone::Program.
#pragma once

#include <string>

#include "codegen/attributes.h"
#include "plan/plan.h"

namespace kaon::codegen {

// The class, after those of the plan's bodies. For a profile, the steps are numbered.
std::string print_program(const plan::Plan& plan, const std::string& name, Shared& shared);

}  // namespace kaon::codegen
