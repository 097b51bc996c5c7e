#pragma once

#include <memory>
#include <span>
#include <vector>

#include "session/outputs.h"
#include "session/variants.h"

namespace kaon {

// One thread's executions of a model's variants. A run answers question after question, and so walks down a
// tree to the variant that fits its inputs. On a path that it has walked before it neither locks nor
// allocates.
class VariantExecution {
 public:
  VariantExecution(const Variants& variants, const Facilities& facilities);

  // The overridable initializers follow the inputs, and are null unless they are fed.
  void run(std::span<const TensorView* const> inputs, OutputAllocator& outputs);
  // Throws if the structure depends on more than the inputs' ranks.
  Lane::Needs needs(std::span<const TensorView* const> inputs);

 private:
  struct Node {
    Node(onnx::Answers given, std::shared_ptr<const Variant> found, const Facilities& facilities)
        : answers(std::move(given)), variant(std::move(found)), execution(variant->compiled, facilities) {}

    onnx::Answers answers;
    std::shared_ptr<const Variant> variant;
    Executor execution;
    std::vector<Node*> next;
    const Placement* placement = nullptr;  // on a GPU: of the whole path to here
  };

  // Fills `fed_` too.
  Node& first_node(std::span<const TensorView* const> inputs);
  // `before` is null for the first.
  Node& follow(Node* before, const TensorView& answer);
  Node& add_node(Node* before, onnx::Answers answers);

  const Variants& variants_;
  Facilities facilities_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Node*> first_;
  std::size_t leaves_ = 0;
  std::vector<std::int64_t> ranks_;
  std::vector<const TensorView*> fed_;
  ReusedOutputs answer_{1};
};

}  // namespace kaon
