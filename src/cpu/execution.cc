#include "cpu/execution.h"

#include <algorithm>
#include <utility>

#include "base/float_control.h"
#include "cpu/limited_outputs.h"
#include "plan/stage_sizes.h"

namespace kaon::cpu {

Execution::Execution(const Executable& executable, MemoryAccount& account, Threads threads)
    : executable_(executable),
      frame_{.registers = executable.plan.program.initial_registers(), .account = &account},
      crew_(executable, frame_, std::move(threads)) {
  for (const plan::Space& space : executable.plan.spaces) frame_.add_space(space.constant.get());
}

void Execution::report_to(Ledger& ledger, Meter* outer) {
  meter_ = std::make_unique<Meter>(executable_.plan, frame_.threads->count, ledger, outer);
  frame_.meter = meter_.get();
  crew_.time_with(*meter_);
}

void Execution::inherit(const Frame& outer) {
  cancel_on(outer.cancelled);
  if (outer.meter != nullptr && !meter_) report_to(outer.meter->ledger(), outer.meter);
  for (int symbol = 0; symbol < executable_.plan.inherited_symbols; ++symbol) {
    first_sizes_hold_ &=
        std::exchange(frame_.registers[symbol], outer.registers[symbol]) == outer.registers[symbol];
  }
}

void Execution::run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  const plan::Plan& plan = executable_.plan;
  std::int64_t* registers = frame_.registers.data();
  if (meter_) meter_->begin_run();
  bool sizes_hold = std::exchange(first_sizes_hold_, false);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    sizes_hold &= !bind_input(plan.program, plan.inputs[i], *inputs[i], registers);
    frame_.spaces[plan.inputs[i].space] = address_of(inputs[i]->data());
  }
  LimitedOutputs limited(outputs, *frame_.account);
  FloatControl control;
  for (std::size_t index = 0; index < plan.stages.size(); ++index) {
    const plan::Stage& stage = plan.stages[index];
    if (index > 0 || !sizes_hold) work_out_sizes(plan, stage, inputs, registers);
    first_sizes_hold_ = true;
    frame_.spaces[stage.arena] = frame_.memory[stage.arena].reserve(registers[stage.arena_bytes]);
    crew_.reserve_tiles(registers[stage.tile_bytes]);
    control.flush_subnormals(false);  // for the host's allocator
    for (const int output : stage.outputs) {
      frame_.spaces[plan.outputs[output].space] =
          address_of(allocate_output(plan, output, registers, limited));
    }
    for (const Executable::Group& group : executable_.stages[index]) crew_.run(group, control);
  }
  if (meter_) meter_->end_run(registers, !sizes_hold || plan.stages.size() > 1);
}

}  // namespace kaon::cpu
