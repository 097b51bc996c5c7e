#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/dim.h"

namespace kaon::graph {

// A condition on sizes that is tested on every call: unsimplified, and as soon as its last symbol is bound.
// Broadcastable means that `given` is 1 or `expected`.
struct Requirement {
  enum class Kind : std::uint8_t { Equal, AtMost, Broadcastable };
  // How an AtMost reads in a message: about `given`, about `expected`, or as an index into `expected`.
  enum class Wording : std::uint8_t { Given, Expected, Index };

  Kind kind;
  Dim given;
  Dim expected;
  std::string subject;  // "Concat node 'c': axis 0 of input 1"
  Wording wording = Wording::Given;
};

// A graph's symbols and what is required of them. Symbols are numbered in the order in which a run binds
// them.
class Symbols {
 public:
  // Starts a body's symbols with those of the graph around it, which a run has bound by then.
  void inherit(const Symbols& outer) { count_ = inherited_ = outer.count(); }
  int inherited() const { return inherited_; }

  Dim add(Interval range = {0, kMaxAxisSize}) { return Dim::symbol(count_++, range); }
  // For a value that comes from data: requirements hold it to `range`. `meaning` is for their messages.
  Dim add_checked(const std::string& meaning, Interval range);
  int count() const { return count_; }

  // Throws if it can never hold. Required equalities feed `simplify`.
  void require(Requirement requirement);
  // Throws if later equalities have made an earlier requirement impossible.
  void verify() const;
  const std::vector<Requirement>& requirements() const { return requirements_; }
  // Whether just this is required, of simplified sizes.
  bool is_required(Requirement::Kind kind, const Dim& given, const Dim& expected) const;

  // The same size for every call that meets the requirements, with equal sizes spelled alike.
  Dim simplify(const Dim& dim) const { return is_simple(dim) ? dim : rewritten(dim); }
  Dims simplify(Dims dims) const;
  void simplify_in_place(std::span<Dim> dims) const {
    for (Dim& dim : dims) {
      if (!is_simple(dim)) dim = rewritten(dim);
    }
  }

 private:
  struct AtomHash {
    std::size_t operator()(const AtomPointer& atom) const { return atom->hash; }
  };
  struct AtomEqual {
    bool operator()(const AtomPointer& a, const AtomPointer& b) const {
      return a == b || std::is_eq(compare(*a, *b));
    }
  };
  using AtomMap = std::unordered_map<AtomPointer, Dim, AtomHash, AtomEqual>;
  struct Equation {
    AtomPointer atom;
    Requirement source;
  };

  void store(const Requirement& requirement);
  void learn(const Requirement& equality, std::vector<Requirement>& pending);
  bool is_simple(const Dim& dim) const { return dim.is_constant() || replacements_.empty() || stays(dim); }
  bool stays(const Dim& dim) const;
  Dim rewritten(const Dim& dim) const;
  void settle(const Dim& dim) const;
  Dim substitute(const Dim& dim) const;

  int inherited_ = 0;
  int count_ = 0;
  std::vector<Requirement> requirements_;
  std::unordered_multimap<std::size_t, std::size_t> requirements_by_hash_;
  // Mutable because chains of replacements are shortened as they are followed.
  mutable AtomMap replacements_;
  mutable AtomMap simplified_;
  std::vector<bool> is_replaced_;  // by symbol
  // The replaced atoms that have operands, by last symbol.
  std::multimap<int, Equation> compound_;
};

// "axis 0 of input 1 is 5, expected 7"
std::string describe_violation(const Requirement& requirement, const std::string& given,
                               const std::string& expected);

}  // namespace kaon::graph
