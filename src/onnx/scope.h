// The names and attributes that a node can see.
#pragma once

#include <string_view>
#include <unordered_map>

#include "graph/builder.h"
#include "onnx/operand.h"
#include "onnx/proto.h"

namespace kaon::onnx {

// One lowering of a graph or of a function's body.
class Scope {
 public:
  // A use of a function.
  struct Call {
    const proto::Function* function;
    const proto::Node* node;
    const Scope* caller;
  };

  // An attribute, and the scope in which its subgraphs find their outer names.
  struct BoundAttribute {
    const proto::Attribute* attribute = nullptr;
    const Scope* scope = nullptr;
  };

  // The main graph, or a subgraph of `outer`.
  explicit Scope(graph::Builder& builder, const Scope* outer = nullptr)
      : builder_(builder), outer_(outer), call_(outer != nullptr ? outer->call_ : nullptr) {}
  // A function's body, which sees no outer names.
  Scope(graph::Builder& builder, const Call& call) : builder_(builder), outer_(nullptr), call_(&call) {}

  graph::Builder& builder() const { return builder_; }
  // The function that the scope lies in, or null.
  const proto::Function* function() const { return call_ != nullptr ? call_->function : nullptr; }

  bool defines(std::string_view name) const { return operands_.contains(name); }
  // Throws if this scope has the name already.
  void define(std::string_view name, Operand operand);
  // The empty name is Absent. Throws on an undefined one.
  Operand find(std::string_view name) const;

  // Follows references to a caller's attributes. The result's attribute is null if it is not set.
  BoundAttribute find_attribute(const proto::Node& node, std::string_view name) const;

 private:
  graph::Builder& builder_;
  const Scope* outer_;
  const Call* call_;
  std::unordered_map<std::string_view, Operand> operands_;
};

}  // namespace kaon::onnx
