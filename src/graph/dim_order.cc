// Bounds on sizes, and the operations that compare them.
#include <algorithm>
#include <numeric>

#include "graph/dim.h"
#include "graph/dim_internal.h"

namespace kaon::graph {
namespace {

using Kind = Atom::Kind;

// Past this many operands, atoms nest instead of growing, so that each operation takes bounded time.
constexpr std::size_t kMaxOperands = 16;
constexpr int kMaxProofSteps = 24;

std::int64_t saturating_add(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (!__builtin_add_overflow(a, b, &result)) return result;
  return a < 0 ? INT64_MIN : INT64_MAX;
}

// A bound at an end of int64 stands for infinity, and stays there.
std::int64_t saturating_mul(std::int64_t a, std::int64_t b) {
  if (a == 0 || b == 0) return 0;
  std::int64_t result = 0;
  if (Interval{std::min(a, b), std::max(a, b)}.is_bounded() && !__builtin_mul_overflow(a, b, &result)) {
    return result;
  }
  return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
}

Interval operator+(Interval a, Interval b) {
  return {std::min(a.low, b.low) == INT64_MIN ? INT64_MIN : saturating_add(a.low, b.low),
          std::max(a.high, b.high) == INT64_MAX ? INT64_MAX : saturating_add(a.high, b.high)};
}

bool is_extremum(const Atom* atom) {
  return atom != nullptr && (atom->kind == Kind::Min || atom->kind == Kind::Max);
}

// Whether the term is the largest of its coefficient's products with the operands, or else the smallest.
bool takes_largest(const Term& term) {
  return (term.factors[0]->kind == Kind::Max) == (term.coefficient > 0);
}

// Intervals forget that min(n, 3) and n move together. This opens one atom at a time, outermost first.
bool prove_nonnegative(const Dim& dim, int& steps_left) {
  const Interval range = dim.range();
  if (range.low >= 0) return true;
  if (range.high < 0 || --steps_left < 0) return false;
  const auto terms = dim.terms();
  const auto term = std::find_if(terms.rbegin(), terms.rend(), [](const Term& candidate) {
    const Atom* atom = lone_factor(candidate);
    return is_extremum(atom) || (atom != nullptr && constant_divisor(*atom) > 0);
  });
  if (term == terms.rend()) return false;
  const Atom& atom = *term->factors[0];
  const Dim rest = without(dim, *term);
  if (const std::int64_t divisor = constant_divisor(atom); divisor > 0) {
    // k * floor(p / k) lies in [p - (k - 1), p], and dim >= 0 follows from k * dim > -k.
    const Dim multiple = atom.operands[0] - (term->coefficient > 0 ? divisor - 1 : 0);
    return prove_nonnegative(rest * divisor + multiple * term->coefficient + (divisor - 1), steps_left);
  }
  const auto holds = [&](const Dim& operand) {
    return prove_nonnegative(rest + operand * term->coefficient, steps_left);
  };
  return takes_largest(*term) ? std::ranges::any_of(atom.operands, holds)
                              : std::ranges::all_of(atom.operands, holds);
}

bool prove_gap(const Dim& a, const Dim& b, std::int64_t gap, int steps) {
  const Interval x = a.range();
  const Interval y = b.range();
  if (gap == 0 ? x.high <= y.low : x.high < y.low) return true;
  if (gap == 0 ? x.low > y.high : x.low >= y.high) return false;
  if (a == b) return gap == 0;
  return unless_too_large([&] { return prove_nonnegative(b - a - gap, steps); });
}

// Sizes of which `dim` is the minimum or the maximum: n - min(n, 1) is the maximum of 0 and n - 1.
Dims candidates_of(Kind kind, const Dim& dim) {
  if (const AtomPointer atom = dim.atom(); atom && atom->kind == kind) return atom->operands;
  const auto is_choice = [](const Term& term) { return is_extremum(lone_factor(term)); };
  if (std::ranges::count_if(dim.terms(), is_choice) != 1) return {dim};
  const Term& term = *std::ranges::find_if(dim.terms(), is_choice);
  if (takes_largest(term) != (kind == Kind::Max)) return {dim};
  const Dims candidates = unless_too_large([&] {
    const Dim rest = without(dim, term);
    Dims result = term.factors[0]->operands;
    for (Dim& operand : result) operand = rest + operand * term.coefficient;
    return result;
  });
  // A candidate that loses must not overflow in a run.
  const bool safe = std::ranges::all_of(candidates, [](const Dim& x) { return x.range().is_bounded(); });
  return safe && !candidates.empty() ? candidates : Dims{dim};
}

void sort_operands(Dims& operands) {
  std::ranges::sort(operands, [](const Dim& a, const Dim& b) { return std::is_lt(compare(a, b)); });
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
}

Dims join_operands(Dims operands, const Dims& more, const Dim& a, const Dim& b) {
  operands.insert(operands.end(), more.begin(), more.end());
  sort_operands(operands);
  if (operands.size() > kMaxOperands) {
    operands = {a, b};
    sort_operands(operands);
  }
  return operands;
}

Dim extremum(Kind kind, const Dim& a, const Dim& b) {
  const auto wins = [kind](const Dim& x, const Dim& y, int steps) {
    return kind == Kind::Min ? prove_gap(x, y, 0, steps) : prove_gap(y, x, 0, steps);
  };
  if (wins(a, b, 0)) return a;
  if (wins(b, a, 0)) return b;

  Dims kept;
  for (const Dim& candidate : join_operands(candidates_of(kind, a), candidates_of(kind, b), a, b)) {
    if (std::ranges::any_of(kept, [&](const Dim& x) { return wins(x, candidate, kMaxProofSteps); })) continue;
    erase_if(kept, [&](const Dim& x) { return wins(candidate, x, kMaxProofSteps); });
    kept.push_back(candidate);
  }
  if (kept.size() == 1) return kept[0];

  const auto pick = [kind](auto x, auto y) { return kind == Kind::Min ? std::min(x, y) : std::max(x, y); };
  Interval range = kept[0].range();
  for (const Dim& operand : kept) {
    range = {pick(range.low, operand.range().low), pick(range.high, operand.range().high)};
  }
  return make_atom(kind, std::move(kept), range);
}

Dims stretched_in(const Dim& dim) {
  const AtomPointer atom = dim.atom();
  return atom && atom->kind == Kind::Stretch ? atom->operands : Dims{dim};
}

}  // namespace

Interval operator*(Interval a, Interval b) {
  const auto [low, high] = std::minmax({saturating_mul(a.low, b.low), saturating_mul(a.low, b.high),
                                        saturating_mul(a.high, b.low), saturating_mul(a.high, b.high)});
  return {low, high};
}

Interval Dim::range() const {
  Interval total{constant_, constant_};
  for (const Term& term : terms()) {
    Interval part{term.coefficient, term.coefficient};
    for (const AtomPointer& factor : term.factors) part = part * factor->range;
    total = total + part;
  }
  return total;
}

bool known_at_most(const Dim& a, const Dim& b) { return prove_gap(a, b, 0, kMaxProofSteps); }
bool known_less(const Dim& a, const Dim& b) { return prove_gap(a, b, 1, kMaxProofSteps); }

bool known_different(const Dim& a, const Dim& b) {
  if (known_less(a, b) || known_less(b, a)) return true;
  // 2 * n is never 1.
  return unless_too_large([&] {
    const Dim difference = a - b;
    std::int64_t divisor = 0;
    for (const Term& term : difference.terms()) {
      divisor = term.coefficient == INT64_MIN ? 1 : std::gcd(divisor, term.coefficient);
    }
    return divisor > 1 && difference.constant_term() % divisor != 0;
  });
}

Dim min(const Dim& a, const Dim& b) { return extremum(Kind::Min, a, b); }
Dim max(const Dim& a, const Dim& b) { return extremum(Kind::Max, a, b); }

Dim stretch(const Dim& a, const Dim& b) {
  if (a == 1) return b;
  if (b == 1 || a == b) return a;
  Dims operands = join_operands(stretched_in(a), stretched_in(b), a, b);
  Interval range = operands[0].range();
  for (const Dim& operand : operands) {
    if (known_different(operand, 1)) return operand;
    range = {std::min(range.low, operand.range().low), std::max(range.high, operand.range().high)};
  }
  return make_atom(Kind::Stretch, std::move(operands), range);
}

Dim less(const Dim& a, const Dim& b) {
  if (known_less(a, b)) return 1;
  if (known_at_most(b, a)) return 0;
  // A value that may be anything is first brought near the other, so that the difference cannot overflow.
  const Interval x = a.range();
  const Interval y = b.range();
  const Dim near_a = !x.is_bounded() && y.is_bounded() ? min(max(a, y.low - 1), y.high) : a;
  const Dim near_b = x.is_bounded() && !y.is_bounded() ? min(max(b, x.low), x.high + 1) : b;
  return min(max(near_b - near_a, 0), 1);
}

Dim equal(const Dim& a, const Dim& b) {
  return known_different(a, b) ? Dim(0) : 1 - max(less(a, b), less(b, a));
}

Dim select(const Dim& condition, const Dim& if_true, const Dim& if_false) {
  if (condition.is_constant()) return condition == 0 ? if_false : if_true;
  return if_false + condition * (if_true - if_false);
}

}  // namespace kaon::graph
