#pragma once

#include <vector>

#include "kaon/generate.h"
#include "plan/plan.h"

namespace kaon::codegen {

// The header, the source, the weights and a CMakeLists.txt. The name in the options is an identifier.
std::vector<GeneratedFile> print_files(plan::Plan plan, const std::vector<TensorInfo>& inputs,
                                       const std::vector<TensorInfo>& outputs,
                                       const GenerateOptions& options);

}  // namespace kaon::codegen
