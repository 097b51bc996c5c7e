// Sizes as integer polynomials over symbols, kept in a normal form so that equal sizes compare equal.
//
//   Dim n = Dim::symbol(0);
//   floor_div((n + 1) * n * 16, n + 1) == n * 16
//   min(n, INT64_MAX) == n
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/small_vector.h"

namespace kaon::graph {

struct Atom;
using AtomPointer = std::shared_ptr<const Atom>;

struct Term {
  std::int64_t coefficient;
  SmallVector<AtomPointer, 2> factors;  // greatest first, and not empty

  // Of the same atoms, not just of equal ones.
  bool operator==(const Term&) const = default;
};
using Terms = SmallVector<Term, 1>;

// No axis is longer than this.
inline constexpr std::int64_t kMaxAxisSize = std::int64_t{1} << 40;
// Deeper sizes are refused, which bounds every recursion over atoms.
inline constexpr int kMaxAtomDepth = 400;

// Bounds that hold for all values of the symbols. They saturate at the ends of int64.
struct Interval {
  std::int64_t low;
  std::int64_t high;

  bool is_bounded() const { return low > INT64_MIN && high < INT64_MAX; }
};

// Arithmetic throws if a coefficient overflows.
class Dim {
 public:
  Dim(std::int64_t value = 0) : constant_(value) {}  // NOLINT(google-explicit-constructor)
  explicit Dim(AtomPointer atom);
  static Dim symbol(int id, Interval range = {0, kMaxAxisSize});
  // The terms may repeat, and come in any order.
  static Dim polynomial(std::int64_t constant, Terms terms);

  bool is_constant() const { return terms_ == nullptr; }
  std::optional<std::int64_t> constant() const {
    return is_constant() ? std::optional(constant_) : std::nullopt;
  }
  // The value is constant_term() plus the terms. The last term holds the greatest atom.
  std::int64_t constant_term() const { return constant_; }
  std::span<const Term> terms() const { return terms_ ? *terms_ : std::span<const Term>(); }
  // The atom, if the value is exactly one.
  AtomPointer atom() const;
  Interval range() const;
  // The highest symbol that the value depends on, or -1.
  int last_symbol() const;
  std::size_t hash() const;

  // Equal for all values of the symbols; `!=` means only "not known to be equal".
  friend bool operator==(const Dim& a, const Dim& b) {
    return a.constant_ == b.constant_ &&
           (a.terms_ == b.terms_ || (a.terms_ && b.terms_ && a.has_terms_of(b)));
  }
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);

 private:
  bool has_terms_of(const Dim& other) const;

  std::int64_t constant_;
  std::shared_ptr<const Terms> terms_;
};

using Dims = SmallVector<Dim, 4>;

// What a polynomial cannot look into. A Symbol has no operands, and its number is `last_symbol`.
// FloorDiv and Product have two operands; Min, Max and Stretch have two or more.
struct Atom {
  enum class Kind : std::uint8_t { Symbol, FloorDiv, Min, Max, Stretch, Product };

  Kind kind;
  int last_symbol;
  Dims operands;
  Interval range;
  std::size_t hash;
  int depth;  // of a Symbol: 0
};

// A total order in which an atom comes after its parts, and after all atoms of earlier symbols.
std::strong_ordering compare(const Atom& a, const Atom& b);
// A total order of spellings, constants first. It says nothing about values.
std::strong_ordering compare(const Dim& a, const Dim& b);

Dim operator-(const Dim& a);
Dim operator-(const Dim& a, const Dim& b);
// Rounds down. Division by zero gives 0.
Dim floor_div(const Dim& a, const Dim& b);
Dim ceil_div(const Dim& a, const Dim& b);
// a / b, if b divides a as a polynomial.
std::optional<Dim> exact_div(const Dim& a, const Dim& b);
Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);
// The size that broadcasting gives: b if a is 1, otherwise a. It assumes that the two are compatible.
Dim stretch(const Dim& a, const Dim& b);
// 1 or 0.
Dim less(const Dim& a, const Dim& b);
Dim equal(const Dim& a, const Dim& b);
// `condition` is 1 or 0.
Dim select(const Dim& condition, const Dim& if_true, const Dim& if_false);

// Whether a <= b for all values of the symbols.
bool known_at_most(const Dim& a, const Dim& b);
bool known_less(const Dim& a, const Dim& b);
bool known_different(const Dim& a, const Dim& b);

// Replaces each atom of the polynomial; what lies inside an atom is left to `replace`.
Dim map_atoms(const Dim& dim, const std::function<Dim(const AtomPointer&)>& replace);
// The value of an atom of this kind on other operands.
Dim combine(Atom::Kind kind, std::span<const Dim> operands);

// "2*s0 + min(s1, 3)". A long expression is cut short.
std::ostream& operator<<(std::ostream& stream, const Dim& dim);

struct DimHash {
  std::size_t operator()(const Dim& dim) const { return dim.hash(); }
};

Dim sum(std::span<const Dim> dims);
// a + b, for a running sum: once that has many terms it becomes one atom, which nothing can see into.
Dim accumulate(const Dim& a, const Dim& b);
Dim product(std::span<const Dim> dims);
std::ostream& operator<<(std::ostream& stream, const Dims& dims);

}  // namespace kaon::graph
