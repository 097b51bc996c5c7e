#include "session/variant_execution.h"

#include <algorithm>

#include "base/fail.h"
#include "base/tensor_values.h"
#include "gpu/executable.h"

namespace kaon {

VariantExecution::VariantExecution(const Variants& variants, const Facilities& facilities)
    : variants_(variants), facilities_(facilities), ranks_(variants.open_inputs().size()) {}

void VariantExecution::run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  Node* node = &first_node(inputs);
  while (node->variant->is_question) {
    node->execution.ask(fed_, answer_);
    node = &follow(node, answer_.views()[0]);
  }
  if (node->placement != nullptr) variants_.placements().show(*node->placement);
  node->execution.run(fed_, outputs);
}

Lane::Needs VariantExecution::needs(std::span<const TensorView* const> inputs) {
  const Node& node = first_node(inputs);
  if (!node.variant->is_question) return node.execution.needs(fed_);
  unsupported(
      "this model's structure is known only as it runs, so its scratch memory must come from an allocator");
}

VariantExecution::Node& VariantExecution::first_node(std::span<const TensorView* const> inputs) {
  if (leaves_ > Variants::kMostKept) {
    // A lane's runs may still be reading the weights.
    if (facilities_.channel != nullptr) facilities_.channel->drain();
    first_.clear();
    nodes_.clear();
    leaves_ = 0;
  }
  fed_.assign(inputs.begin(), inputs.end());
  std::erase(fed_, nullptr);
  if (ranks_.empty()) return first_.empty() ? add_node(nullptr, {}) : *first_[0];
  std::ranges::transform(variants_.open_inputs(), ranks_.begin(), [&](std::size_t input) {
    return inputs[input] != nullptr ? static_cast<std::int64_t>(inputs[input]->shape().rank())
                                    : onnx::kNotFed;
  });
  return follow(nullptr, TensorView(ranks_, {std::ssize(ranks_)}));
}

VariantExecution::Node& VariantExecution::follow(Node* before, const TensorView& answer) {
  for (Node* choice : before == nullptr ? first_ : before->next) {
    if (are_identical(*choice->answers.back(), answer)) return *choice;
  }
  onnx::Answers answers = before == nullptr ? onnx::Answers() : before->answers;
  answers.push_back(std::make_shared<const Tensor>(answer));
  return add_node(before, std::move(answers));
}

VariantExecution::Node& VariantExecution::add_node(Node* before, onnx::Answers answers) {
  std::shared_ptr<const Variant> variant = variants_.find(answers);
  Node& node =
      *nodes_.emplace_back(std::make_unique<Node>(std::move(answers), std::move(variant), facilities_));
  if (const auto& program = node.variant->compiled.on_gpu) {
    node.placement =
        &variants_.placements().add(before == nullptr ? nullptr : before->placement, program->placement());
  }
  std::vector<Node*>& choices = before == nullptr ? first_ : before->next;
  leaves_ += choices.empty() ? 0 : 1;
  choices.push_back(&node);
  return node;
}

}  // namespace kaon
