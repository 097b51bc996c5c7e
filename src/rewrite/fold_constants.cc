// Computes all that is constant, in one run of the real kernels.
#include <algorithm>

#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

// A constant that is larger than this, and than what it is made from, is computed in each run instead.
constexpr std::int64_t kMaxGrownElements = std::int64_t{1} << 24;

bool is_worth_storing(Value node) {
  if (node->is<op::Broadcast>()) return false;
  std::int64_t limit = kMaxGrownElements;
  for (const Value input : node->inputs) {
    if (!input->is<op::Broadcast>())
      limit += std::min(input->element_count().constant_term(), graph::kMaxAxisSize);
  }
  return node->is<op::Result>() || node->element_count().constant_term() <= limit;
}

// What must be stored for `weights` to be a strided view of it. Packing reads them once, in any order.
Value stored_part(Value weights) {
  while (weights->is<op::Transpose>() || weights->is<op::Slice>() || weights->is<op::Broadcast>()) {
    weights = weights->input();
  }
  return weights->is<op::Reshape>() && weights->input()->is<op::Constant>() ? weights->input() : weights;
}

enum class Fate : std::uint8_t { Unused, Kept, Stored };

std::vector<Fate> decide(const Rewriter& rewriter) {
  std::vector<Fate> fates(rewriter.old_graph().nodes.size(), Fate::Unused);
  const auto need = [&](Value node, Fate least) { fates[node->id] = std::max(fates[node->id], least); };
  const auto use = [&](Value node) {
    const bool reshapes_data = node->is<op::Reshape>() && node->input()->is<op::Constant>();
    need(node, node->is_constant && !reshapes_data && is_worth_storing(node) ? Fate::Stored : Fate::Kept);
  };
  std::ranges::for_each(rewriter.old_graph().outputs, use);
  for (auto it = rewriter.old_nodes().rbegin(); it != rewriter.old_nodes().rend(); ++it) {
    const Value node = *it;
    if (node->has_effects()) need(node, Fate::Kept);
    if (fates[node->id] != Fate::Kept) continue;
    for (std::size_t index = 0; index < node->inputs.size(); ++index) {
      Value input = node->input(index);
      if (graph::is_weights(node->op, index)) {
        for (const Value stored = stored_part(input); input != stored; input = input->input())
          need(input, Fate::Kept);
        need(input, Fate::Stored);
      } else if (node->is_constant && node->is_view() && !node->is<op::Broadcast>()) {
        need(input, Fate::Kept);
      } else {
        use(input);
      }
    }
  }
  return fates;
}

}  // namespace

void fold_constants(Rewriter& rewriter) {
  Builder& b = rewriter.builder();
  const std::vector<Fate> fates = decide(rewriter);
  const auto is_computed = [&](Value node) {
    return fates[node->id] == Fate::Stored && !node->is<op::Constant>();
  };

  const Values& nodes = rewriter.old_nodes();
  std::vector<bool> needed(fates.size());
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (is_computed(*node)) needed[(*node)->id] = true;
    if (!needed[(*node)->id]) continue;
    for (const Value input : (*node)->inputs) needed[input->id] = true;
  }
  graph::Graph constants;
  Builder copier(constants, b.evaluator());
  Values copies(fates.size());
  for (const Value node : nodes) {
    if (!needed[node->id]) continue;
    Values inputs = node->inputs;
    for (Value& input : inputs) input = copies[input->id];
    copier.set_origin(node->origin);
    copies[node->id] = copier.emit(node->op, std::move(inputs), node->type, node->shape);
    if (is_computed(node)) constants.outputs.push_back(copies[node->id]);
  }
  std::vector<Tensor> values = constants.outputs.empty() ? std::vector<Tensor>() : b.evaluator()(constants);

  auto next = values.begin();
  rewriter.replace([&](Value node) -> Value {
    if (is_computed(node)) return b.constant(std::move(*next++));
    return fates[node->id] == Fate::Unused ? nullptr : rewriter.rebuild(node);
  });
}

}  // namespace kaon::rewrite
