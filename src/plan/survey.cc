#include "plan/survey.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <unordered_map>

#include "graph/host_operation.h"
#include "plan/cost.h"

namespace kaon::plan {
namespace {

namespace op = graph::op;

double operations_in(const graph::Expression& expression) {
  using Entry = graph::Expression::Entry;
  return static_cast<double>(std::ranges::count(expression.entries(), Entry::Kind::Operation, &Entry::kind));
}

// An element that strides of 0 repeat counts once.
double distinct_elements(const Step& step, const Operand& operand, const std::int64_t* registers) {
  double count = 1;
  const auto include = [&](const Registers& shape, const Registers& strides) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t size = registers[shape[axis]];
      if (size == 0 || registers[strides[axis]] != 0) count *= static_cast<double>(size);
    }
  };
  include(step.batch, operand.batch_strides);
  include(operand.shape, operand.strides);
  return count;
}

// Of all but products. A function such as Exp is one operation, and a comparison of keys is none.
double other_flops_per_row(const Step& step, const std::int64_t* registers) {
  constexpr double kPerNormalizedElement = 5;
  const auto size = [&](std::size_t operand) {
    return element_count(step.operands[operand].shape, registers);
  };
  const double results = size(step.operands.size() - 1);
  if (const auto* map = std::get_if<op::Map>(&step.op)) return results * operations_in(map->expression);
  if (const auto* pool = std::get_if<op::Pool>(&step.op)) {
    double taps = 1;
    for (const graph::Window::Axis& axis : pool->window.axes) taps *= static_cast<double>(axis.taps);
    return results * taps;
  }
  if (const auto* scatter = std::get_if<op::Scatter>(&step.op))
    return scatter->combine == Combine::Assign ? 0 : size(1);
  if (is_any<op::Reduce, op::Cumulate>(step)) return size(0);
  if (is_any<op::Softmax, op::Normalize>(step)) return results * kPerNormalizedElement;
  return is_any<op::GatherAdd>(step) ? results : 0;
}

std::size_t tile_bytes_of(const Plan& plan, const std::int64_t* registers) {
  std::int64_t most = 0;
  for (const Stage& stage : plan.stages) most = std::max(most, registers[stage.tile_bytes]);
  return static_cast<std::size_t>(most);
}

}  // namespace

std::vector<const Step*> steps_of(const Plan& plan) {
  std::vector<const Step*> steps;
  for (const Stage& stage : plan.stages) {
    for (const Group& group : stage.groups) {
      for (const Step& step : group.steps) steps.push_back(&step);
    }
  }
  return steps;
}

std::vector<StepInfo> number_steps(Plan& plan, std::size_t first) {
  std::vector<StepInfo> steps;
  std::vector<Plan*> bodies;
  std::unordered_map<int, std::pair<std::size_t, std::size_t>> lives;  // by buffer
  for (Stage& stage : plan.stages) {
    for (Group& group : stage.groups) {
      const std::size_t start = first + steps.size();
      for (Step& step : group.steps) {
        step.number = first + steps.size();
        for (const Operand& operand : step.operands)
          lives.try_emplace(operand.buffer, step.number, step.number).first->second.second = step.number;
        steps.push_back({step.number, start, operation_of(step), step.origin.nodes()});
        for (Plan& body : step.bodies) bodies.push_back(&body);
      }
    }
  }
  for (Lodger& lodger : plan.lodgers) std::tie(lodger.first_step, lodger.last_step) = lives.at(lodger.buffer);
  for (Plan* body : bodies)
    std::ranges::move(number_steps(*body, first + steps.size()), std::back_inserter(steps));
  return steps;
}

std::string operation_of(const Step& step) {
  if (const auto* host = std::get_if<op::Host>(&step.op)) return std::string(host->operation->name());
  const auto* map = std::get_if<op::Map>(&step.op);
  return std::string(map != nullptr && operations_in(map->expression) == 0 ? "Copy"
                                                                           : graph::name_of(step.op));
}

double bytes_touched(const Step& step, const Operand& operand, const std::int64_t* registers) {
  double elements = distinct_elements(step, operand, registers);
  // Each row of the step touches one row of a table.
  const bool is_table = is_any<op::Gather, op::GatherAdd>(step)
                            ? &operand == &step.operands.front()
                            : is_any<op::Scatter>(step) && &operand == &step.operands.back();
  if (is_table)
    elements = std::min(elements, element_count(step.batch, registers) *
                                      static_cast<double>(registers[operand.shape.back()]));
  return elements * static_cast<double>(size_of(operand.type));
}

Work work_of(const Step& step, const std::int64_t* registers) {
  const double rows = element_count(step.batch, registers);
  if (rows == 0 || is_any<op::If, op::Loop>(step)) return {};
  Work work{rows * (2 * multiply_adds_per_row(step, registers) + other_flops_per_row(step, registers)),
            static_cast<double>(weight_bytes_of(step))};
  for (const Operand& operand : step.operands) work.bytes += bytes_touched(step, operand, registers);
  return work;
}

std::size_t weight_bytes_of(const Step& step) {
  std::size_t total = 0;
  for (const Weights& weights : step.weights) {
    // All weights have 32 bits, but for the codes of an integer product.
    std::size_t bytes =
        is_any<op::IntegerProduct>(step) && &weights == step.weights.data() ? 1 : sizeof(float);
    for (const std::int64_t size : weights.shape) bytes *= static_cast<std::size_t>(size);
    total += bytes;
  }
  return total;
}

std::size_t planned_bytes(const Plan& plan, const std::int64_t* registers) {
  std::size_t bytes = tile_bytes_of(plan, registers);
  for (const Stage& stage : plan.stages) bytes += static_cast<std::size_t>(registers[stage.arena_bytes]);
  return bytes;
}

MemoryPlan memory_of(const Plan& plan, const std::int64_t* registers) {
  const auto value = [registers](Register reg) { return static_cast<std::size_t>(registers[reg]); };
  MemoryPlan memory{{}, 0, tile_bytes_of(plan, registers)};
  std::unordered_map<int, std::size_t> floors;  // by arena
  for (const Stage& stage : plan.stages) {
    floors[stage.arena] = memory.arena_bytes;
    memory.arena_bytes += value(stage.arena_bytes);
  }
  for (const Lodger& lodger : plan.lodgers) {
    if (value(lodger.bytes) == 0) continue;
    memory.buffers.push_back({floors[lodger.arena] + value(lodger.offset), value(lodger.bytes),
                              lodger.first_step, lodger.last_step});
  }
  return memory;
}

}  // namespace kaon::plan
