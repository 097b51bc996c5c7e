#include "graph/estimate.h"

#include <algorithm>

namespace kaon::graph {
namespace {

// Nested atoms are shared, so looking all the way down could take exponential time.
double typical_value(const Dim& dim, int depth) {
  constexpr double kTypicalSymbol = 100;
  constexpr int kMaxDepth = 4;
  auto sum = static_cast<double>(dim.constant_term());
  for (const Term& term : dim.terms()) {
    auto product = static_cast<double>(term.coefficient);
    for (const AtomPointer& atom : term.factors) {
      double value = kTypicalSymbol;
      if (atom->kind != Atom::Kind::Symbol && depth < kMaxDepth) {
        const double a = typical_value(atom->operands.front(), depth + 1);
        const double b = typical_value(atom->operands.back(), depth + 1);
        switch (atom->kind) {
          case Atom::Kind::FloorDiv: value = b == 0 ? 0 : a / b; break;
          case Atom::Kind::Min: value = std::min(a, b); break;
          case Atom::Kind::Product: value = a * b; break;
          default: value = std::max(a, b);
        }
      }
      product *=
          std::clamp(value, static_cast<double>(atom->range.low), static_cast<double>(atom->range.high));
    }
    sum += product;
  }
  return sum;
}

}  // namespace

double typical_value(const Dim& dim) { return typical_value(dim, 0); }

}  // namespace kaon::graph
