#include "session/variant_execution.h"

#include <algorithm>

#include "base/tensor_values.h"

namespace kaon {

VariantExecution::VariantExecution(const Variants& variants, const Facilities& facilities)
    : variants_(variants), facilities_(facilities), ranks_(variants.open_inputs().size()) {}

void VariantExecution::run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  if (leaves_ > Variants::kMostKept) {
    first_.clear();
    nodes_.clear();
    leaves_ = 0;
  }
  traffic_ = {};
  Node* node = &first_node(inputs);
  fed_.assign(inputs.begin(), inputs.end());
  std::erase(fed_, nullptr);
  while (node->variant->is_question) {
    run_node(*node, answer_);
    node = &follow(node->next, node->answers, answer_.views()[0]);
  }
  run_node(*node, outputs);
}

void VariantExecution::run_node(Node& node, OutputAllocator& outputs) {
  node.execution.run(fed_, outputs);
  const Traffic copied = node.execution.traffic();
  traffic_ = {traffic_.to_device + copied.to_device, traffic_.from_device + copied.from_device};
}

VariantExecution::Node& VariantExecution::first_node(std::span<const TensorView* const> inputs) {
  if (ranks_.empty()) return first_.empty() ? add_node(first_, {}) : *first_[0];
  std::ranges::transform(variants_.open_inputs(), ranks_.begin(), [&](std::size_t input) {
    return inputs[input] != nullptr ? static_cast<std::int64_t>(inputs[input]->shape().rank())
                                    : onnx::kNotFed;
  });
  return follow(first_, {}, TensorView(ranks_, {std::ssize(ranks_)}));
}

VariantExecution::Node& VariantExecution::follow(std::vector<Node*>& choices, const onnx::Answers& before,
                                                 const TensorView& answer) {
  for (Node* choice : choices) {
    if (are_identical(*choice->answers.back(), answer)) return *choice;
  }
  onnx::Answers answers = before;
  answers.push_back(std::make_shared<const Tensor>(answer));
  return add_node(choices, std::move(answers));
}

VariantExecution::Node& VariantExecution::add_node(std::vector<Node*>& choices, onnx::Answers answers) {
  std::shared_ptr<const Variant> variant = variants_.find(answers);
  Node& node =
      *nodes_.emplace_back(std::make_unique<Node>(std::move(answers), std::move(variant), facilities_));
  leaves_ += choices.empty() ? 0 : 1;
  choices.push_back(&node);
  return node;
}

std::size_t VariantExecution::device_bytes() const {
  std::size_t total = 0;
  for (const std::unique_ptr<Node>& node : nodes_) total += node->execution.device_bytes();
  return total;
}

}  // namespace kaon
