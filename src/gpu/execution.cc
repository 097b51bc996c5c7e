#include "gpu/execution.h"

#include <algorithm>
#include <cstdlib>

#include "base/fail.h"
#include "gpu/meter.h"
#include "gpu/reach.h"
#include "plan/stage_sizes.h"

namespace kaon::gpu {
namespace {

// Kernels count in 32 bits, with room for a tile past the end.
constexpr std::int64_t kMostElements = INT32_MAX - (1 << 16);

void require_32_bits(const plan::Step& step, const std::int64_t* registers) {
  const auto is_large = [&](Register size) { return std::abs(registers[size]) > kMostElements; };
  const bool has_window = step.operands.size() > 1 && step.sizes.size() > 1;
  bool fits = !has_window || std::ranges::none_of(step.sizes, is_large);
  for (const plan::Operand& operand : step.operands) {
    fits = fits && reach_of(step, operand, registers).span() <= kMostElements &&
           std::ranges::none_of(operand.shape, is_large);
  }
  // A Scatter's rows are its updates, which all have the whole result as their operand.
  const bool scatters = std::holds_alternative<graph::op::Scatter>(step.op);
  if (fits && reach_of(step, step.operands[step.operands.size() - (scatters ? 2 : 1)], registers).count <=
                  kMostElements)
    return;
  unsupported(step.origin ? *step.origin + ": " : "", "a GPU takes tensors of at most ", kMostElements,
              " elements");
}

bool has_work(const plan::Step& step, Sizes sizes) {
  return sizes.product(step.batch) > 0 && sizes[step.operands.back().shape.back()] > 0;
}

}  // namespace

Execution::Execution(const Executable& executable, const Surroundings& surroundings)
    : executable_(executable),
      surroundings_(surroundings),
      registers_(executable.plan.program.initial_registers()),
      spaces_(executable.constants),
      leases_(spaces_.size()),
      calls_(executable.call_count) {
  if (executable.on_cpu)
    cpu_side_ = std::make_unique<CpuSide>(*executable.on_cpu, surroundings.memory, surroundings.threads);
}

Execution::~Execution() = default;

void Execution::inherit(const Execution& outer) {
  std::copy_n(outer.registers_.begin(), executable_.plan.inherited_symbols, registers_.begin());
}

TensorView Execution::tensor_of(const plan::Operand& operand) const {
  return {operand.type, pointer_to(spaces_[operand.space] + registers_[operand.offset]),
          plan::read_shape(operand.shape, registers_.data())};
}

std::size_t Execution::work_out_sizes(std::size_t stage, std::span<const TensorView* const> inputs,
                                      std::int64_t* registers) const {
  plan::work_out_sizes(executable_.plan, executable_.plan.stages[stage], inputs, registers);
  std::size_t temporary = 0;
  for (const Executable::Action& action : executable_.stages[stage]) {
    const auto* launches = std::get_if<Executable::Launches>(&action);
    if (launches == nullptr) continue;
    for (const plan::Step& step : launches->group->steps) require_32_bits(step, registers);
    if (launches->routine.temporary_bytes)
      temporary = std::max(temporary, launches->routine.temporary_bytes({registers}));
  }
  return temporary;
}

void Execution::run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  const plan::Plan& plan = executable_.plan;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    bind_input(plan.program, plan.inputs[i], *inputs[i], registers_.data());
    spaces_[plan.inputs[i].space] = address_of(inputs[i]->data());
  }
  for (std::size_t index = 0; index < plan.stages.size(); ++index) {
    const plan::Stage& stage = plan.stages[index];
    const std::size_t temporary = work_out_sizes(index, inputs, registers_.data());
    const std::size_t arena = aligned(registers_[stage.arena_bytes]);
    const Address block = place_result(stage.arena, arena + temporary);
    for (const int output : stage.outputs) {
      spaces_[plan.outputs[output].space] =
          address_of(plan::allocate_output(plan, output, registers_.data(), outputs));
    }
    for (const Executable::Action& action : executable_.stages[index]) carry_out(action, block + arena);
  }
}

void Execution::carry_out(const Executable::Action& action, Address temporary) {
  if (const auto* launches = std::get_if<Executable::Launches>(&action)) {
    const Frame frame{{registers_.data()}, spaces_.data(), temporary, surroundings_.channel};
    const std::size_t first_launch = surroundings_.channel.launch_count();
    if (has_work(*launches->step, frame.sizes)) launches->routine.enqueue(frame);
    if (surroundings_.meter != nullptr)
      surroundings_.meter->add_launches(*launches->group, *launches->step, registers(), first_launch);
  } else if (const auto* split = std::get_if<Executable::Split>(&action)) {
    cpu_side_->run(*split, surroundings_.channel, registers_, spaces_, leases_, surroundings_.meter);
  } else {
    const auto& call = std::get<Executable::Call>(action);
    if (!calls_[call.number]) calls_[call.number] = make_call_state(call, *this);
    calls_[call.number]->run();
  }
}

Lane::Needs Execution::needs(std::span<const TensorView* const> inputs) const {
  const plan::Plan& plan = executable_.plan;
  const bool has_own_results =
      std::ranges::count(plan.spaces, plan::Space::Kind::HostResult, &plan::Space::kind) > 0;
  if (plan.stages.size() > 1 || has_own_results) {
    unsupported(
        "this model's sizes are known only as it runs, so its scratch memory must come from an allocator");
  }
  std::vector<std::int64_t> registers = plan.program.initial_registers();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    bind_input(plan.program, plan.inputs[i], {inputs[i]->type(), this, inputs[i]->shape()}, registers.data());
  }
  const std::size_t temporary = work_out_sizes(0, inputs, registers.data());
  Lane::Needs needs{aligned(registers[plan.stages[0].arena_bytes]) + aligned(temporary), {}};
  for (const plan::Port& port : plan.outputs)
    needs.output_shapes.push_back(plan::read_shape(port.shape, registers.data()));
  return needs;
}

}  // namespace kaon::gpu
