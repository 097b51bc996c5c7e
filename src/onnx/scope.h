// The names and attributes that a node can see.
#pragma once

#include <memory_resource>
#include <string_view>
#include <unordered_map>

#include "graph/builder.h"
#include "onnx/operand.h"
#include "onnx/proto.h"
#include "onnx/region.h"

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
  explicit Scope(Region& region, const Scope* outer = nullptr)
      : region_(region), outer_(outer), call_(outer != nullptr ? outer->call_ : nullptr) {}
  // A function's body, which sees no outer names.
  Scope(Region& region, const Call& call) : region_(region), outer_(nullptr), call_(&call) {}

  Region& region() const { return region_; }
  graph::Builder& builder() const { return region_.builder(); }
  // The function that the scope lies in, or null.
  const proto::Function* function() const { return call_ != nullptr ? call_->function : nullptr; }

  bool defines(std::string_view name) const { return operands_.contains(name); }
  // Throws if this scope has the name already.
  void define(std::string_view name, Operand operand);
  // The empty name is Absent. Throws on an undefined one. An outer region's operand is captured.
  Operand find(std::string_view name) const;

  // Follows references to a caller's attributes. The result's attribute is null if it is not set.
  BoundAttribute find_attribute(const proto::Node& node, std::string_view name) const;

 private:
  Region& region_;
  const Scope* outer_;
  const Call* call_;
  std::pmr::monotonic_buffer_resource memory_{std::pmr::new_delete_resource()};
  std::pmr::unordered_map<std::string_view, Operand> operands_{&memory_};
};

}  // namespace kaon::onnx
