// An operator of the host's own, for SessionOptions::custom_operators.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kaon/export.h"
#include "kaon/session.h"

namespace kaon {

// The attributes of one node. Reading them allocates nothing. T is std::int64_t, float, std::string or
// Tensor.
class KAON_API Attributes {
 public:
  using List = std::variant<std::vector<std::int64_t>, std::vector<float>, std::vector<std::string>,
                            std::vector<Tensor>>;

  explicit Attributes(std::map<std::string, List, std::less<>> lists) : lists_(std::move(lists)) {}

  bool has(std::string_view name) const { return lists_.contains(name); }

  // These throw if the attribute is missing or of another type.
  template <class T>
  std::span<const T> list(std::string_view name) const {
    const auto found = lists_.find(name);
    if (found == lists_.end()) reject(name, "is missing");
    if (const auto* values = std::get_if<std::vector<T>>(&found->second)) return *values;
    if (std::visit([](const auto& values) { return values.empty(); }, found->second)) return {};
    reject(name, "has another type than expected");
  }
  template <class T>
  const T& get(std::string_view name) const {
    const std::span<const T> values = list<T>(name);
    if (values.size() != 1) reject(name, "does not have exactly one value");
    return values[0];
  }

 private:
  [[noreturn]] static void reject(std::string_view name, std::string_view reason);

  std::map<std::string, List, std::less<>> lists_;
};

// Both functions report a fault by throwing an Error, which gets the node's name put before its message.
class KAON_API CustomOperator {
 public:
  CustomOperator(std::string domain, std::string name) : domain_(std::move(domain)), name_(std::move(name)) {}
  virtual ~CustomOperator() = default;

  const std::string& domain() const { return domain_; }
  const std::string& name() const { return name_; }

  // The type and the shape of each output, when a node is loaded. An input's axis that has no fixed size has
  // a name; copy the Axis to say that an output shares it. An axis with neither is found out in each run.
  virtual std::vector<TensorInfo> describe_outputs(std::span<const TensorInfo> inputs,
                                                   const Attributes& attributes) const = 0;

  // Allocates each output once, and fills it. Many threads may call it at once. The outputs depend on the
  // arguments alone: a node whose inputs are all constant runs just once, at load.
  virtual void run(std::span<const TensorView> inputs, const Attributes& attributes,
                   OutputAllocator& outputs) const = 0;

 private:
  std::string domain_;
  std::string name_;
};

}  // namespace kaon
