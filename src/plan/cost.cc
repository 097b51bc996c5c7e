#include "plan/cost.h"

#include <algorithm>

#include "base/forest.h"

namespace kaon::plan {
namespace {

namespace op = graph::op;

double core_size(const Operand& operand, const std::int64_t* registers) {
  return element_count(operand.shape, registers);
}

}  // namespace

double element_count(const Registers& shape, const std::int64_t* registers) {
  double count = 1;
  for (const Register axis : shape) count *= static_cast<double>(registers[axis]);
  return count;
}

double multiply_adds_per_row(const Step& step, const std::int64_t* registers) {
  if (is_any<op::MatMul>(step)) return core_size(step.operands[1], registers);
  if (is_any<op::Attention>(step)) {
    return core_size(step.operands[1], registers) + core_size(step.operands[2], registers);
  }
  if (step.weights.empty()) return 0;
  const std::vector<std::int64_t>& shape = step.weights[0].shape;
  double weights = 1;
  for (const std::int64_t size : shape) weights *= static_cast<double>(size);
  if (is_any<op::Recurrent>(step)) return weights * static_cast<double>(registers[step.operands[0].shape[0]]);
  // Each result takes one column of the weights.
  return weights / std::max(1.0, static_cast<double>(shape.back())) *
         core_size(step.operands.back(), registers);
}

double cycles_per_row(const Step& step, const std::int64_t* registers) {
  constexpr double kMultiplyAddsPerCycle = 32, kElementsPerCycle = 4;
  constexpr double kCyclesPerTree = 16;
  if (const auto* trees = std::get_if<op::Trees>(&step.op))
    return kCyclesPerTree * static_cast<double>(trees->forest->roots.size());
  if (const auto* pool = std::get_if<op::Pool>(&step.op)) {
    double elements = core_size(step.operands.back(), registers);
    for (const graph::Window::Axis& axis : pool->window.axes) elements *= static_cast<double>(axis.taps);
    return elements / kMultiplyAddsPerCycle * 2;
  }
  // Of a table, a row touches one row.
  double elements = is_any<op::Scatter>(step) ? 0 : core_size(step.operands.back(), registers);
  if (!is_any<op::Gather, op::GatherAdd>(step) && step.weights.empty()) {
    elements += core_size(step.operands[is_any<op::Scatter>(step) ? 1 : 0], registers);
  }
  return multiply_adds_per_row(step, registers) / kMultiplyAddsPerCycle + elements / kElementsPerCycle;
}

}  // namespace kaon::plan
