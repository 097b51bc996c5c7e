// Prints the initialisers of the structs in standalone/description.h.
#pragma once

#include <string>

#include "codegen/sizes.h"
#include "codegen/weight_file.h"
#include "plan/plan.h"

namespace kaon::codegen {

std::string describe_program(const plan::Plan& plan, const SizePrinter& sizes, WeightFile& file);
std::string describe_step(const plan::Step& step, const SizePrinter& sizes, WeightFile& file);

}  // namespace kaon::codegen
