#pragma once

#include <vector>

#include "codegen/model.h"
#include "kaon/generate.h"

namespace kaon::codegen {

// The header, the source, the weights and a CMakeLists.txt. The name in the options is an identifier.
std::vector<GeneratedFile> print_files(PlannedModel model, const GenerateOptions& options);

}  // namespace kaon::codegen
