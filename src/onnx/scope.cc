#include "onnx/scope.h"

#include <algorithm>

#include "base/fail.h"

namespace kaon::onnx {
namespace {

const proto::Attribute* named(std::span<const proto::Attribute> attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &proto::Attribute::name);
  return found != attributes.end() ? &*found : nullptr;
}

}  // namespace

void Scope::define(std::string_view name, Operand operand) {
  if (name.empty()) return;
  const auto [entry, is_new] = operands_.try_emplace(name);
  if (!is_new) invalid_model("'", name, "' is defined twice");
  entry->second = std::move(operand);
}

Operand Scope::find(std::string_view name) const {
  if (name.empty()) return Absent{};
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const auto found = scope->operands_.find(name); found != scope->operands_.end()) {
      return region_.capture(found->second, scope->region_);
    }
  }
  invalid_model("'", name, "' is not defined: it is no input, no initializer and no node's output");
}

Scope::BoundAttribute Scope::find_attribute(const proto::Node& node, std::string_view name) const {
  const proto::Attribute* attribute = named(node.attributes, name);
  if (attribute == nullptr || attribute->reference.empty()) return {attribute, this};
  if (call_ == nullptr) invalid_model("the attribute '", name, "' is a reference, outside any function");
  const BoundAttribute given = call_->caller->find_attribute(*call_->node, attribute->reference);
  if (given.attribute != nullptr) return given;
  return {named(call_->function->defaults, attribute->reference), this};
}

}  // namespace kaon::onnx
