// Prints operations as C++ initialisers, field by field, with no knowledge of what any of them does.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "codegen/weight_file.h"
#include "graph/ops.h"

namespace kaon::codegen {

// What the programs of one model share.
struct Shared {
  bool is_timed = false;
  WeightFile weights{};
  // The body of each distinct formula's function, and its number.
  std::map<std::string, int> formulas{};
};

// "op::Dense{true}". Throws Unsupported for a custom operator.
std::string spell_operation(const graph::Op& op, Shared& shared);
// The functions that the operations so far refer to.
std::string print_formulas(const Shared& shared);

std::string spell_integer(std::int64_t value);
// "Float32"
std::string spell_type(DataType type);

}  // namespace kaon::codegen
