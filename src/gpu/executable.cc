#include "gpu/executable.h"

#include <algorithm>

#include "base/fail.h"
#include "gpu/fusion.h"
#include "gpu/meter.h"
#include "gpu/support.h"
#include "plan/survey.h"

namespace kaon::gpu {
namespace {

namespace op = graph::op;

Routine routine_for(const RoutineContext& context) {
  const auto is_zero = [&](Register size) { return context.constant(size) == 0; };
  if (std::ranges::any_of(context.step.batch, is_zero) || is_zero(context.result().shape.back())) return {};
  return std::visit(
      [&](const auto& operation) -> Routine {
        if constexpr (requires { make_routine(operation, context); }) {
          return make_routine(operation, context);
        } else {
          unsupported("a GPU has no routine for ", graph::name_of(context.step.op));
        }
      },
      context.step.op);
}

class Builder {
 public:
  Builder(Executable& made, Loader& loader)
      : made_(made),
        loader_(loader),
        for_cpu_{made.plan.program, made.plan.inherited_symbols, made.plan.spaces} {
    for (plan::Space& space : for_cpu_.spaces) space.constant.reset();
    for_cpu_.stages.emplace_back();
  }

  void add(plan::Group& group, std::vector<Executable::Action>& actions) {
    plan::Step& first = group.steps.front();
    const std::string_view obstacle = obstacle_to(demand_of(first), loader_.settings.device->traits);
    const bool binds = std::holds_alternative<op::Bind>(first.op);
    loader_.placement.waits += is_control(first.op) ? 1 : 0;
    for (const plan::Step& step : group.steps) {
      if (!binds) loader_.place(operation_of(step), obstacle);
    }
    if (binds || !obstacle.empty()) {
      leave_to_cpu(group, actions);
      return;
    }
    for (const plan::Step& step : group.steps) store_constants(step);
    if (is_control(first.op)) {
      actions.emplace_back(make_call(first));
    } else {
      add_launches(group, actions);
    }
  }

  void finish() {
    for (plan::Space& space : made_.plan.spaces) space.constant.reset();
    if (for_cpu_.stages[0].groups.empty()) return;
    made_.on_cpu = std::make_unique<const cpu::Executable>(std::move(for_cpu_), loader_.settings.isa);
  }

 private:
  void leave_to_cpu(plan::Group& group, std::vector<Executable::Action>& actions) {
    std::vector<plan::Group>& groups = for_cpu_.stages[0].groups;
    if (actions.empty() || !std::holds_alternative<Executable::Split>(actions.back())) {
      actions.emplace_back(Executable::Split{groups.size(), 0});
    }
    ++std::get<Executable::Split>(actions.back()).count;
    for (const plan::Operand& operand : group.steps[0].operands) {
      for_cpu_.spaces[operand.space] = made_.plan.spaces[operand.space];
    }
    groups.push_back(std::move(group));
  }

  void store_constants(const plan::Step& step) {
    for (const plan::Operand& operand : step.operands) {
      if (const graph::TensorPointer& constant = made_.plan.spaces[operand.space].constant) {
        made_.constants[operand.space] = loader_.weights().tensor(*constant);
      }
    }
  }

  Executable::Call make_call(plan::Step& step) {
    Executable::Call call{&step, made_.call_count++, {}};
    for (plan::Plan& body : step.bodies)
      call.bodies.push_back(std::make_unique<const Executable>(std::move(body), loader_));
    return call;
  }

  void add_launches(plan::Group& group, std::vector<Executable::Action>& actions) {
    std::vector<plan::Step>& steps = group.steps;
    const auto is_map = [](const plan::Step& member) { return std::holds_alternative<op::Map>(member.op); };
    const bool has_producer = steps.size() > 1 && is_map(steps.front());
    const bool has_consumer = steps.size() > 1 && is_map(steps.back());
    const std::size_t position = steps.size() - (has_consumer ? 2 : 1);
    const plan::Step& step = steps[position];
    Routine routine =
        routine_for({step, has_producer ? &steps.front() : nullptr, has_consumer ? &steps.back() : nullptr,
                     made_.plan.program, loader_, std::span(steps).first(has_producer ? 0 : position)});
    for (plan::Step& member : steps) {
      for (plan::Weights& stored : member.weights) stored.tensor.reset();
    }
    if (routine.enqueue) actions.emplace_back(Executable::Launches{std::move(routine), &group, &step});
  }

  Executable& made_;
  Loader& loader_;
  plan::Plan for_cpu_;
};

}  // namespace

Executable::Executable(plan::Plan given, Loader& loader)
    : plan(std::move(given)), constants(plan.spaces.size()) {
  Builder builder(*this, loader);
  for (plan::Stage& stage : plan.stages) {
    std::vector<Action>& actions = stages.emplace_back();
    for (plan::Group& group : stage.groups) builder.add(group, actions);
  }
  builder.finish();
}

plan::Plan make_plan(const graph::Graph& graph, const Settings& settings, bool list_lodgers) {
  plan::Plan plan = plan::make_arranged_plan(
      graph, [&](plan::TaskList& list) { return arrange(list, settings); }, list_lodgers);
  share_origins(plan);
  return plan;
}

Program::Program(plan::Plan plan, const Settings& settings)
    : resident_{settings.device}, placement_{settings.device->info} {
  Loader loader(settings, resident_, placement_);
  executable_ = std::make_unique<const Executable>(std::move(plan), loader);
  loader.finish();
}

}  // namespace kaon::gpu
