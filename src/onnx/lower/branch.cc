// If. Where it can, it becomes the core If; otherwise the model is compiled for each branch that its runs
// take.
#include <algorithm>
#include <array>

#include "onnx/error_context.h"
#include "onnx/form.h"
#include "onnx/lower/common.h"
#include "onnx/region.h"

namespace kaon::onnx {
namespace {

Operands lower_branch(NodeContext& node, bool condition, Region& region) {
  const std::string_view name = condition ? "then_branch" : "else_branch";
  Operands results = node.lower_subgraph(name, region, {});
  if (results.size() != node.output_count()) {
    invalid_model(name, " has ", results.size(), " outputs, expected ", node.output_count());
  }
  return results;
}

// A branch as a body. What is wrong with it may only show that it is not meant for these shapes, so the error
// waits for a run that takes it.
struct Branch {
  Branch(NodeContext& node, bool condition) : region(node.region(), Region::Kind::Branch) {
    try {
      results = lower_branch(node, condition, region);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::InvalidModel && error.code() != ErrorCode::Unsupported) throw;
      failure = std::make_shared<const Error>(error);
    }
  }

  // Returns false, and leaves the forms as they are, if a rank differs.
  bool widen(std::vector<Form>& forms, int symbols) const {
    std::vector<Form> wider = forms;
    for (std::size_t i = 0; !failure && i < forms.size(); ++i) {
      const auto include = [&] { return wider[i].include(results[i], region.builder(), symbols); };
      if (!in_context(include, "output ", i)) return false;
    }
    forms = std::move(wider);
    return true;
  }

  graph::op::Body finish(const std::vector<Form>& forms, Values& inputs) {
    if (failure) return {nullptr, failure};
    Values parts;
    for (std::size_t i = 0; i < forms.size(); ++i) forms[i].take_apart(region.builder(), results[i], parts);
    return region.body().finish(std::move(parts), inputs);
  }

  Region region;
  Operands results;
  std::shared_ptr<const Error> failure;
};

Operands emit_if(Builder& b, Value condition, std::array<Branch, 2>& branches,
                 const std::vector<Form>& forms) {
  if (branches[0].failure && branches[1].failure) throw Error(*branches[0].failure);
  Values inputs{condition};
  graph::op::If choice{{branches[0].finish(forms, inputs), branches[1].finish(forms, inputs)}};
  std::vector<Builder::HostResult> results;
  for (const Form& form : forms) std::ranges::move(form.parts(), std::back_inserter(results));
  const Values values = b.call(std::move(choice), std::move(inputs), results);
  std::span<const Value> parts = values;
  Operands operands;
  for (const Form& form : forms) operands.push_back(form.put_together(parts));
  return operands;
}

Operands choose(NodeContext& node, Builder& b) {
  Region& region = node.region();
  const Value condition = as_condition(b, node.input(0));
  const auto lower_in_place = [&](const Tensor& answer) {
    return lower_branch(node, answer.values<bool>()[0], region);
  };
  if (const graph::TensorPointer known = region.known(condition)) return lower_in_place(*known);

  std::array<Branch, 2> branches{Branch(node, true), Branch(node, false)};
  std::vector<Form> forms(node.output_count());
  bool needs_answer = false;
  for (Branch& branch : branches) {
    const bool fits = branch.widen(forms, b.graph().symbols.count());
    needs_answer = needs_answer || !fits || branch.region.lacked_answer();
    if (fits) continue;
    branch.failure = std::make_shared<const Error>(
        ErrorCode::Unsupported, "the rank of an output must not depend on a condition that a loop computes");
  }
  const graph::TensorPointer answer = needs_answer ? region.ask(node.input(0)) : nullptr;
  return answer ? lower_in_place(*answer) : emit_if(b, condition, branches, forms);
}

Value branch(NodeContext& node, Builder& b) {
  node.set_outputs(choose(node, b));
  return nullptr;
}

}  // namespace

Family branch_family() { return {"Branches", {{kOnnx, "If", 1, branch}}}; }

}  // namespace kaon::onnx
