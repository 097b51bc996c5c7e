#include "standalone/formula.h"

#include <algorithm>

namespace kaon::standalone {

Term record_operation(ScalarOp op, std::initializer_list<Term> arguments, std::optional<DataType> cast_to) {
  graph::Expression& expression = *arguments.begin()->expression;
  std::vector<int> entries(arguments.size());
  std::ranges::transform(arguments, entries.begin(), &Term::entry);
  const DataType type = is_comparison(op) ? DataType::Bool : expression.entries()[entries.back()].type;
  return {&expression, expression.operation(op, entries, cast_to.value_or(type))};
}

}  // namespace kaon::standalone
