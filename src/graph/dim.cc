// The normal form of polynomials. Terms ascend in lexicographic order, which multiplication preserves.
#include "graph/dim.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/fail.h"
#include "graph/dim_internal.h"
#include "graph/hash.h"

namespace kaon::graph {
namespace {

// A product that would pass these stays unexpanded.
constexpr std::size_t kMaxProductTerms = 64;
constexpr std::size_t kMaxDegree = 16;

std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_add_overflow(a, b, &result)) invalid_model("a size overflows: ", a, " + ", b);
  return result;
}

std::int64_t checked_mul(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) invalid_model("a size overflows: ", a, " * ", b);
  return result;
}

// One comparison. It remembers the atoms that it found equal, so that shared parts are visited once.
class Comparison {
 public:
  std::strong_ordering operator()(const Atom& a, const Atom& b) {
    if (&a == &b) return std::strong_ordering::equal;
    const auto key = [](const Atom& atom) {
      return std::tie(atom.last_symbol, atom.depth, atom.kind, atom.hash, atom.range.low, atom.range.high);
    };
    if (const auto order = key(a) <=> key(b); std::is_neq(order) || a.operands.empty()) return order;
    if (equal_.contains({&a, &b})) return std::strong_ordering::equal;
    const auto order = sequences(a.operands, b.operands);
    if (std::is_eq(order)) equal_.emplace(&a, &b);
    return order;
  }

  std::strong_ordering operator()(const AtomPointer& a, const AtomPointer& b) { return (*this)(*a, *b); }

  std::strong_ordering operator()(const Term& a, const Term& b) {
    const auto order = sequences(a.factors, b.factors);
    return std::is_neq(order) ? order : a.coefficient <=> b.coefficient;
  }

  std::strong_ordering operator()(const Dim& a, const Dim& b) {
    const auto order = sequences(a.terms(), b.terms());
    return std::is_neq(order) ? order : a.constant_term() <=> b.constant_term();
  }

  template <class Sequence>
  std::strong_ordering sequences(const Sequence& a, const Sequence& b) {
    return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(), std::ref(*this));
  }

 private:
  std::set<std::pair<const Atom*, const Atom*>> equal_;
};

std::strong_ordering compare_factors(const Term& a, const Term& b) {
  return Comparison().sequences(a.factors, b.factors);
}

std::size_t degree(const Dim& dim) {
  std::size_t highest = 0;
  for (const Term& term : dim.terms()) highest = std::max(highest, term.factors.size());
  return highest;
}

bool is_too_large_to_expand(const Dim& a, const Dim& b) {
  if (a.is_constant() || b.is_constant()) return false;
  const std::size_t terms = (a.terms().size() + 1) * (b.terms().size() + 1);
  return terms > kMaxProductTerms || degree(a) + degree(b) > kMaxDegree;
}

void append_scaled(Terms& terms, const Dim& dim, std::int64_t scale) {
  if (scale == 0) return;
  for (const Term& term : dim.terms()) terms.push_back({checked_mul(term.coefficient, scale), term.factors});
}

Term multiply(const Term& a, const Term& b) {
  Term result{checked_mul(a.coefficient, b.coefficient), {}};
  result.factors.reserve(a.factors.size() + b.factors.size());
  std::ranges::merge(a.factors, b.factors, std::back_inserter(result.factors),
                     [](const AtomPointer& x, const AtomPointer& y) { return std::is_gt(compare(*x, *y)); });
  return result;
}

// Sorts the terms. Of those with the same factors, the first gets the whole coefficient.
void collect_alike(Terms& terms) {
  std::ranges::sort(terms, [](const Term& a, const Term& b) { return std::is_lt(compare_factors(a, b)); });
  Term* first_alike = nullptr;
  for (Term& term : terms) {
    if (first_alike != nullptr && std::is_eq(compare_factors(*first_alike, term))) {
      first_alike->coefficient = checked_add(first_alike->coefficient, std::exchange(term.coefficient, 0));
    } else {
      first_alike = &term;
    }
  }
}

}  // namespace

std::strong_ordering compare(const Atom& a, const Atom& b) { return Comparison()(a, b); }
std::strong_ordering compare(const Dim& a, const Dim& b) { return Comparison()(a, b); }

Dim::Dim(AtomPointer atom)
    : constant_(0), terms_(std::make_shared<const Terms>(1, Term{1, {std::move(atom)}})) {}

Dim Dim::symbol(int id, Interval range) {
  return Dim(std::make_shared<const Atom>(Atom{Atom::Kind::Symbol, id, {}, range, mix(0, id), 0}));
}

Dim make_atom(Atom::Kind kind, Dims operands, Interval range) {
  if (range.low == range.high && range.is_bounded()) return range.low;
  Atom atom{kind, -1, std::move(operands), range, static_cast<std::size_t>(kind), 0};
  for (const Dim& operand : atom.operands) {
    atom.last_symbol = std::max(atom.last_symbol, operand.last_symbol());
    atom.hash = mix(atom.hash, operand.hash());
    for (const Term& term : operand.terms()) {
      for (const AtomPointer& factor : term.factors) atom.depth = std::max(atom.depth, factor->depth + 1);
    }
  }
  if (atom.depth > kMaxAtomDepth) unsupported("a size is nested more than ", kMaxAtomDepth, " levels deep");
  return Dim(std::make_shared<const Atom>(std::move(atom)));
}

Dim Dim::polynomial(std::int64_t constant, Terms terms) {
  if (terms.size() > 1) collect_alike(terms);
  erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  Dim result(constant);
  if (!terms.empty()) result.terms_ = std::make_shared<const Terms>(std::move(terms));
  return result;
}

AtomPointer Dim::atom() const {
  if (constant_ != 0 || terms().size() != 1) return nullptr;
  const Term& term = terms_->front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0] : nullptr;
}

int Dim::last_symbol() const { return terms_ ? terms_->back().factors[0]->last_symbol : -1; }

std::size_t Dim::hash() const {
  std::size_t hash = mix(0, constant_);
  for (const Term& term : terms()) {
    hash = mix(hash, term.coefficient);
    for (const AtomPointer& factor : term.factors) hash = mix(hash, factor->hash);
  }
  return hash;
}

bool Dim::has_terms_of(const Dim& other) const {
  return *terms_ == *other.terms_ || std::is_eq(compare(*this, other));
}

Dim operator+(const Dim& a, const Dim& b) {
  if (!a.is_constant() && !b.is_constant()) return sum(Dims{a, b});
  Dim result = a.is_constant() ? b : a;
  result.constant_ = checked_add(a.constant_, b.constant_);
  return result;
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return checked_mul(a.constant_, b.constant_);
  if (a == 1 || b == 0) return b;
  if (b == 1 || a == 0) return a;
  if (is_too_large_to_expand(a, b)) {
    return make_atom(Atom::Kind::Product, std::is_lt(compare(a, b)) ? Dims{a, b} : Dims{b, a},
                     a.range() * b.range());
  }
  Terms terms;
  append_scaled(terms, a, b.constant_);
  append_scaled(terms, b, a.constant_);
  for (const Term& x : a.terms()) {
    for (const Term& y : b.terms()) terms.push_back(multiply(x, y));
  }
  return Dim::polynomial(checked_mul(a.constant_, b.constant_), std::move(terms));
}

Dim operator-(const Dim& a) { return a * -1; }

Dim operator-(const Dim& a, const Dim& b) {
  if (b.is_constant()) return a + checked_mul(b.constant_term(), -1);
  Terms terms(a.terms().begin(), a.terms().end());
  append_scaled(terms, b, -1);
  return Dim::polynomial(checked_add(a.constant_term(), checked_mul(b.constant_term(), -1)),
                         std::move(terms));
}

Dim sum(std::span<const Dim> dims) {
  std::int64_t constant = 0;
  Terms terms;
  for (const Dim& dim : dims) {
    constant = checked_add(constant, dim.constant_term());
    append_scaled(terms, dim, 1);
  }
  return Dim::polynomial(constant, std::move(terms));
}

Dim accumulate(const Dim& a, const Dim& b) {
  constexpr std::size_t kMostTerms = 64;
  const Dim total = a + b;
  return total.terms().size() > kMostTerms ? make_atom(Atom::Kind::Product, {1, total}, total.range())
                                           : total;
}

Dim product(std::span<const Dim> dims) {
  std::int64_t scale = 1;
  Dim result = 1;
  for (const Dim& dim : dims) {
    if (dim.is_constant()) {
      scale = checked_mul(scale, dim.constant_term());
    } else {
      result = result * dim;
    }
  }
  return result * scale;
}

Dim map_atoms(const Dim& dim, const std::function<Dim(const AtomPointer&)>& replace) {
  if (const AtomPointer atom = dim.atom()) return replace(atom);
  Dims parts{dim.constant_term()};
  for (const Term& term : dim.terms()) {
    Dim part = 1;
    for (const AtomPointer& factor : term.factors) part = part * replace(factor);
    parts.push_back(part * term.coefficient);
  }
  return sum(parts);
}

Dim combine(Atom::Kind kind, std::span<const Dim> operands) {
  Dim result = operands[0];
  for (const Dim& operand : operands.subspan(1)) {
    switch (kind) {
      case Atom::Kind::FloorDiv: result = floor_div(result, operand); break;
      case Atom::Kind::Min: result = min(result, operand); break;
      case Atom::Kind::Max: result = max(result, operand); break;
      case Atom::Kind::Stretch: result = stretch(result, operand); break;
      case Atom::Kind::Product: result = result * operand; break;
      case Atom::Kind::Symbol: break;
    }
  }
  return result;
}

}  // namespace kaon::graph
