// Prints elementwise formulas as straight-line code: see standalone/formula.h.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "graph/expression.h"

namespace kaon::codegen {

class Formulas {
 public:
  // "formula_3". Equal formulas are printed once.
  std::string name_of(const graph::Expression& expression);
  // "record<float, bool>(formula_3)", which gives the expression back.
  std::string record(const graph::Expression& expression);
  // The definitions of those named so far.
  std::string print() const;

 private:
  std::map<std::string, std::size_t> numbers_;  // by definition
};

// Whether so many elements are done sooner one by one, in the user's code, than by the vector loops.
bool runs_inline(const graph::Expression& expression, std::int64_t elements);

}  // namespace kaon::codegen
