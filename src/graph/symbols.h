#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/dim.h"

namespace kaon::graph {

// A condition on sizes that is tested on every call.
struct Requirement {
  enum class Kind : std::uint8_t { Equal, AtMost, Broadcastable };

  Kind kind;
  Dim given;
  Dim expected;
  std::string subject;  // "Concat node 'c': axis 0 of input 1"
};

// A graph's symbols and what is required of them. Symbols are numbered in the order in which a run binds them.
class Symbols {
 public:
  // `meaning` is for messages: "axis 1 of input 'mask'".
  Dim add(std::string meaning, Interval range = {0, kMaxAxisSize});
  int count() const { return static_cast<int>(meanings_.size()); }
  const std::string& meaning(int symbol) const { return meanings_[symbol]; }

  // Throws if it can never hold. Required equalities feed `simplify`.
  void require(Requirement requirement);
  const std::vector<Requirement>& requirements() const { return requirements_; }

  // The same size for every call that meets the requirements, with equal sizes spelled alike.
  Dim simplify(const Dim& dim) const;
  Dims simplify(Dims dims) const;

 private:
  void learn_equal(const Dim& a, const Dim& b);
  Dim simplify_atom(const AtomPointer& atom) const;

  std::vector<std::string> meanings_;
  std::vector<Requirement> requirements_;
  std::unordered_multimap<std::size_t, std::size_t> requirements_by_hash_;
  std::unordered_map<Dim, Dim, DimHash> replacements_;
  mutable std::unordered_map<Dim, Dim, DimHash> simplified_;
};

// "axis 0 of input 1 is 5, expected 7"
std::string describe_violation(const Requirement& requirement, const std::string& given,
                               const std::string& expected);

}  // namespace kaon::graph
