#include <algorithm>
#include <numeric>

#include "graph/dim.h"
#include "graph/dim_internal.h"

namespace kaon::graph {
namespace {

// A larger divisor is never added to a dividend, where it might overflow in a run.
constexpr std::int64_t kMaxPlainDivisor = std::int64_t{1} << 31;
constexpr int kMaxQuotientTerms = 256;

// `divisor` is positive.
std::int64_t round_down(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// A constant is a term without factors.
Term leading_term(const Dim& dim) {
  return dim.is_constant() ? Term{dim.constant_term(), {}} : dim.terms().back();
}

bool is_monomial(const Dim& dim) { return dim.terms().size() + (dim.constant_term() != 0 ? 1 : 0) == 1; }

std::optional<Dim> divide_terms(Term dividend, const Term& divisor) {
  for (const AtomPointer& factor : divisor.factors) {
    const auto match = std::ranges::find_if(
        dividend.factors, [&](const AtomPointer& other) { return std::is_eq(compare(*factor, *other)); });
    if (match == dividend.factors.end()) return std::nullopt;
    dividend.factors.erase(match);
  }
  const auto monomial = [&](std::int64_t coefficient) {
    return dividend.factors.empty() ? coefficient : Dim::polynomial(0, {Term{coefficient, dividend.factors}});
  };
  if (divisor.coefficient == -1) return -monomial(dividend.coefficient);
  if (dividend.coefficient % divisor.coefficient != 0) return std::nullopt;
  return monomial(dividend.coefficient / divisor.coefficient);
}

Dim quotient_atom(const Dim& a, std::int64_t divisor) {
  Interval range = a.range();
  if (range.low != INT64_MIN) range.low = round_down(range.low, divisor);
  if (range.high != INT64_MAX) range.high = round_down(range.high, divisor);
  return make_atom(Atom::Kind::FloorDiv, {a, divisor}, range);
}

// `divisor` is positive.
Dim divide_by_constant(const Dim& a, std::int64_t divisor) {
  Terms whole;
  Terms rest;
  std::int64_t common = divisor;
  for (const Term& term : a.terms()) {
    if (const std::int64_t remainder = term.coefficient % divisor; remainder == 0) {
      whole.push_back({term.coefficient / divisor, term.factors});
    } else {
      rest.push_back(term);
      common = std::gcd(common, remainder);
    }
  }
  for (Term& term : rest) term.coefficient /= common;
  divisor /= common;
  const std::int64_t constant = round_down(a.constant_term(), common);
  if (divisor > kMaxPlainDivisor) {
    return Dim::polynomial(0, std::move(whole)) +
           quotient_atom(Dim::polynomial(constant, std::move(rest)), divisor);
  }

  Dim quotient = Dim::polynomial(round_down(constant, divisor), std::move(whole));
  if (rest.empty()) return quotient;
  const std::int64_t offset = (constant % divisor + divisor) % divisor;
  const Dim varying = Dim::polynomial(0, std::move(rest));
  if (const AtomPointer inner = varying.atom()) {
    const std::int64_t first = constant_divisor(*inner);
    if (first > 0 && first <= kMaxPlainDivisor / divisor) {
      return quotient + divide_by_constant(inner->operands[0] + offset * first, first * divisor);
    }
  }
  return quotient + quotient_atom(varying + offset, divisor);
}

}  // namespace

std::optional<Dim> exact_div(const Dim& a, const Dim& b) {
  if (b == 0) return std::nullopt;
  if (a == b) return 1;
  return unless_too_large([&]() -> std::optional<Dim> {
    const Term divisor = leading_term(b);
    if (is_monomial(a) && is_monomial(b)) return divide_terms(leading_term(a), divisor);
    Dims quotient;
    for (Dim rest = a; rest != 0; rest = rest - quotient.back() * b) {
      std::optional<Dim> part = divide_terms(leading_term(rest), divisor);
      if (!part || quotient.size() == kMaxQuotientTerms) return std::nullopt;
      quotient.push_back(std::move(*part));
    }
    return sum(quotient);
  });
}

Dim floor_div(const Dim& a, const Dim& b) {
  if (a == 0 || b == 0) return 0;
  if (b.is_constant())
    return b.constant_term() > 0 ? divide_by_constant(a, b.constant_term()) : floor_div(-a, -b);
  if (const std::optional<Dim> quotient = exact_div(a, b)) return *quotient * (1 - equal(b, 0));
  const Interval dividend = a.range();
  if (dividend.low >= 0 && known_less(a, b)) return 0;
  const Interval range = dividend * Interval{b.range().low < 0 ? -1 : 0, 1};
  return make_atom(Atom::Kind::FloorDiv, {a, b}, range);
}

Dim ceil_div(const Dim& a, const Dim& b) {
  if (b.is_constant() && b.constant_term() > 0) return floor_div(a - 1, b) + 1;
  if (b.is_constant() && b.constant_term() < 0) return -floor_div(a, -b);
  return -floor_div(-a, b);
}

}  // namespace kaon::graph
