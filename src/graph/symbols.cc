#include "graph/symbols.h"

#include <algorithm>
#include <optional>

#include "base/fail.h"
#include "graph/dim_internal.h"
#include "graph/hash.h"

namespace kaon::graph {
namespace {

using Kind = Requirement::Kind;

std::size_t hash_of(Kind kind, const Dim& given, const Dim& expected) {
  return mix(mix(static_cast<std::size_t>(kind), given.hash()), expected.hash());
}

bool always_holds(const Requirement& requirement) {
  const auto& [kind, given, expected, subject, wording] = requirement;
  if (kind == Kind::AtMost) return known_at_most(given, expected);
  return given == expected || (kind == Kind::Broadcastable && given == 1);
}

void check_possible(const Requirement& requirement) {
  const auto& [kind, given, expected, subject, wording] = requirement;
  const bool never_holds = kind == Kind::AtMost ? known_less(expected, given)
                                                : known_different(given, expected) &&
                                                      (kind == Kind::Equal || known_different(given, 1));
  if (never_holds) invalid_model(describe_violation(requirement, text(given), text(expected)));
}

bool implies_equality(const Requirement& requirement) {
  if (requirement.kind != Kind::Broadcastable) return requirement.kind == Kind::Equal;
  return requirement.expected == 1 || known_different(requirement.given, 1);
}

template <class Predicate>
bool any_atom(const Dim& dim, const Predicate& predicate) {
  return std::ranges::any_of(dim.terms(),
                             [&](const Term& term) { return std::ranges::any_of(term.factors, predicate); });
}

bool is_just(const Dim& dim, const Atom& atom) {
  if (dim.constant_term() != 0 || dim.terms().size() != 1 || dim.terms()[0].coefficient != 1) return false;
  const Atom* lone = lone_factor(dim.terms()[0]);
  return lone == &atom || (lone != nullptr && std::is_eq(compare(*lone, atom)));
}

}  // namespace

Dim Symbols::add_checked(const std::string& meaning, Interval range) {
  // `require` would take the range for granted.
  Dim symbol = add(range);
  if (range.low > INT64_MIN)
    store({Kind::AtMost, range.low, symbol, meaning, Requirement::Wording::Expected});
  if (range.high < INT64_MAX) store({Kind::AtMost, symbol, range.high, meaning});
  return symbol;
}

// A requirement is stored as simplified by those before it. So if a later symbol must equal two earlier ones,
// the run compares those two, before anything relies on their being equal.
void Symbols::require(Requirement requirement) {
  std::vector<Requirement> pending;
  pending.push_back(std::move(requirement));
  while (!pending.empty()) {
    Requirement next = std::move(pending.back());
    pending.pop_back();
    next.given = simplify(next.given);
    next.expected = simplify(next.expected);
    if (always_holds(next)) continue;
    check_possible(next);
    store(next);
    if (implies_equality(next)) learn(next, pending);
  }
}

void Symbols::verify() const {
  for (const auto& [kind, given, expected, subject, wording] : requirements_) {
    check_possible({kind, simplify(given), simplify(expected), subject, wording});
  }
}

bool Symbols::is_required(Kind kind, const Dim& given, const Dim& expected) const {
  const auto [first, last] = requirements_by_hash_.equal_range(hash_of(kind, given, expected));
  return std::any_of(first, last, [&](const auto& entry) {
    const Requirement& other = requirements_[entry.second];
    return other.kind == kind && other.given == given && other.expected == expected;
  });
}

void Symbols::store(const Requirement& requirement) {
  const auto& [kind, given, expected, subject, wording] = requirement;
  if (is_required(kind, given, expected)) return;
  requirements_by_hash_.emplace(hash_of(kind, given, expected), requirements_.size());
  requirements_.push_back(requirement);
}

// Solves the equality for its greatest atom, if that stands alone.
void Symbols::learn(const Requirement& equality, std::vector<Requirement>& pending) {
  const Dim difference = unless_too_large([&] { return equality.given - equality.expected; });
  // If the last symbol cancels, the test comes too late to vouch for the others.
  const int last_symbol = std::max(equality.given.last_symbol(), equality.expected.last_symbol());
  if (difference.is_constant() || difference.last_symbol() != last_symbol) return;
  const Term& leading = difference.terms().back();
  if (lone_factor(leading) == nullptr) return;
  const std::optional<Dim> value =
      unless_too_large([&] { return exact_div(-without(difference, leading), leading.coefficient); });
  if (!value) return;

  const AtomPointer& atom = leading.factors[0];
  replacements_.insert_or_assign(atom, *value);
  simplified_ = AtomMap();
  if (atom->operands.empty()) {
    is_replaced_.resize(std::max<std::size_t>(is_replaced_.size(), last_symbol + 1));
    is_replaced_[last_symbol] = true;
  }

  // A replaced atom that holds this one will be spelled otherwise from now on: solve its equation again.
  for (auto entry = compound_.lower_bound(last_symbol); entry != compound_.end();) {
    const auto& [outer, source] = entry->second;
    if (simplify(outer->operands) == outer->operands) {
      ++entry;
      continue;
    }
    pending.push_back(source);
    replacements_.erase(outer);
    simplified_ = AtomMap();
    entry = compound_.erase(entry);
  }
  if (!atom->operands.empty()) compound_.emplace(last_symbol, Equation{atom, equality});
}

// Whether each atom is known to stand for itself. Most are symbols, which need no table to tell.
bool Symbols::stays(const Dim& dim) const {
  return !any_atom(dim, [this](const AtomPointer& atom) {
    if (atom->operands.empty())
      return atom->last_symbol < std::ssize(is_replaced_) && is_replaced_[atom->last_symbol];
    const auto settled = simplified_.find(atom);
    return settled == simplified_.end() || !is_just(settled->second, *settled->first);
  });
}

Dim Symbols::rewritten(const Dim& dim) const {
  settle(dim);
  return substitute(dim);
}

Dims Symbols::simplify(Dims dims) const {
  simplify_in_place(dims);
  return dims;
}

// The atoms of `dim` are settled.
Dim Symbols::substitute(const Dim& dim) const {
  const auto changes = [&](const AtomPointer& atom) { return !is_just(simplified_.at(atom), *atom); };
  if (!any_atom(dim, changes)) return dim;
  return map_atoms(dim, [&](const AtomPointer& atom) { return simplified_.at(atom); });
}

// Enters the atoms of `dim` in simplified_. Replacements may form long chains, so it keeps its own stack.
void Symbols::settle(const Dim& dim) const {
  struct Visit {
    AtomPointer atom;
    std::optional<Dim> value;
  };
  SmallVector<Visit, 4> stack;
  const auto visit_atoms = [&](const Dim& part) {
    for (const Term& term : part.terms()) {
      for (const AtomPointer& atom : term.factors) {
        if (!simplified_.contains(atom)) stack.push_back({atom, std::nullopt});
      }
    }
  };

  visit_atoms(dim);
  while (!stack.empty()) {
    const auto [atom, value] = stack.back();
    const auto replacement = replacements_.find(atom);
    if (value) {
      const Dim result = substitute(*value);
      simplified_.at(atom) = result;
      if (replacement != replacements_.end()) replacement->second = result;
    }
    if (simplified_.contains(atom)) {
      stack.pop_back();
      continue;
    }
    Dim next(atom);
    if (replacement != replacements_.end()) {
      next = replacement->second;
    } else {
      const std::size_t height = stack.size();
      std::ranges::for_each(atom->operands, visit_atoms);
      if (stack.size() > height) continue;
      Dims operands = atom->operands;
      for (Dim& operand : operands) operand = substitute(operand);
      if (operands != atom->operands) next = combine(atom->kind, operands);
    }
    // Until it is settled the atom stands for itself, which ends any cycle.
    simplified_.emplace(atom, Dim(atom));
    stack.back().value = next;
    visit_atoms(next);
  }
}

std::string describe_violation(const Requirement& requirement, const std::string& given,
                               const std::string& expected) {
  const std::string& subject = requirement.subject;
  if (requirement.wording == Requirement::Wording::Index) {
    return text(subject, " is out of range for an axis of size ", expected);
  }
  if (requirement.wording == Requirement::Wording::Expected) {
    return text(subject, " is ", expected, ", expected at least ", given);
  }
  const bool may_be_one = requirement.kind == Kind::Broadcastable && expected != "1";
  return text(subject, " is ", given, ", expected ", requirement.kind == Kind::AtMost ? "at most " : "",
              may_be_one ? "1 or " : "", expected);
}

}  // namespace kaon::graph
