// What the files that implement Dim share.
#pragma once

#include <optional>

#include "graph/dim.h"
#include "kaon/error.h"

namespace kaon::graph {

// An atom of operands that are in normal form and in order, or the constant to which `range` pins it.
Dim make_atom(Atom::Kind kind, Dims operands, Interval range);

Interval operator*(Interval a, Interval b);

// The term's atom, if it has just one.
inline const Atom* lone_factor(const Term& term) {
  return term.factors.size() == 1 ? term.factors[0].get() : nullptr;
}

inline Dim without(const Dim& dim, const Term& term) { return dim - Dim::polynomial(0, {term}); }

// The divisor of an atom that divides by a constant, which is positive; otherwise 0.
inline std::int64_t constant_divisor(const Atom& atom) {
  return atom.kind == Atom::Kind::FloorDiv ? atom.operands[1].constant().value_or(0) : 0;
}

// For optional work, such as a proof or a fold: an overflow or too deep a nesting gives the empty result.
template <class Work>
auto unless_too_large(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace kaon::graph
