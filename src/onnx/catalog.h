#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>

#include "kaon/custom_operator.h"
#include "onnx/operators.h"
#include "onnx/proto.h"

namespace kaon::onnx {

// Limits on a model with its functions written out.
inline constexpr std::int64_t kMaxExpandedNodes = 1'000'000;
inline constexpr int kMaxExpandedNesting = 128;

// Throws if a limit is passed.
void check_expansion(std::int64_t nodes, int nesting);

// Tells what a model's nodes refer to: a custom operator, an entry of the operator table, or one of the
// model's functions.
class Catalog {
 public:
  // At most one of the three is set.
  struct Meaning {
    std::shared_ptr<const CustomOperator> custom;
    const Operator* entry = nullptr;
    const proto::Function* function = nullptr;
    int version = 0;  // of the node's domain
  };

  Catalog(const proto::Model& model, std::span<const std::shared_ptr<const CustomOperator>> custom_operators);

  // `within` is the function that holds the node, or null.
  Meaning resolve(const proto::Node& node, const proto::Function* within) const;
  // The highest version that is imported; a domain that is not imported is taken at its newest.
  int version_of(std::string_view domain, const proto::Function* within) const;

  // Refuses functions that recurse or expand too far.
  std::set<std::string> missing_operators() const;
  // The same, and names all that are missing in one error.
  void check_model() const;

 private:
  using FunctionKey = std::tuple<std::string_view, std::string_view, std::string_view>;

  const proto::Model& model_;
  std::map<std::pair<std::string_view, std::string_view>, std::shared_ptr<const CustomOperator>> custom_;
  std::map<FunctionKey, const proto::Function*> functions_;
  std::map<std::pair<const proto::Function*, std::string_view>, int> versions_;
};

}  // namespace kaon::onnx
