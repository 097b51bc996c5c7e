// Prints a plan as a class derived from standalone::Program.
#pragma once

#include <string>

#include "codegen/attributes.h"
#include "plan/plan.h"

namespace kaon::codegen {

// The class Model, after those of the plan's bodies.
std::string print_model(plan::Plan& plan, Shared& shared);

}  // namespace kaon::codegen
