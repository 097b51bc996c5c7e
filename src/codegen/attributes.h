// Prints operations as C++ initialisers, field by field, with no knowledge of what any of them does.
#pragma once

#include <string>

#include "codegen/formulas.h"
#include "codegen/weight_file.h"
#include "graph/ops.h"

namespace kaon::codegen {

// What the programs of one model share.
struct Shared {
  bool is_timed = false;
  WeightFile weights{};
  Formulas formulas{};
};

// "op::Dense{true}". Throws Unsupported for a custom operator.
std::string spell_operation(const graph::Op& op, Shared& shared);

}  // namespace kaon::codegen
