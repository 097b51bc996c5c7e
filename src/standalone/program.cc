#include "standalone/program.h"

#include <algorithm>

#include "standalone/run.h"

namespace kaon::standalone {

Program::Program(const std::shared_ptr<Weights>& weights, const ProgramDescription& description)
    : weights_(weights), inherited_symbols_(description.inherited_symbols), constants_(description.spaces) {
  for (int i = 0; i < description.registers; ++i) registers_.add_register(std::nullopt);
  zero_ = registers_of({0})[0];
  for (const auto& [name, type, shape, space] : description.inputs)
    inputs_.push_back({name, type, registers_of(shape), space});
  for (const auto& [name, type, shape, space] : description.outputs)
    outputs_.push_back({name, type, registers_of(shape), space});
  for (const ProgramDescription::Constant& constant : description.constants)
    constants_[constant.space] = tensor(constant.tensor);
}

Program::~Program() = default;

std::unique_ptr<cpu::ProgramRun> Program::start(const cpu::Frame& outer) const {
  return std::make_unique<Run>(*this, outer.account);
}

plan::Registers Program::registers_of(Sizes sizes) {
  plan::Registers registers;
  for (const Size& size : sizes) {
    if (size.is_register) {
      registers.push_back(static_cast<plan::Register>(size.value));
      continue;
    }
    const auto [entry, added] = constant_registers_.try_emplace(size.value);
    if (added) entry->second = registers_.add_register(size.value);
    registers.push_back(entry->second);
  }
  return registers;
}

const Step& Program::add_step(const graph::Op& op, const StepDescription& description, Bodies bodies) {
  Step& added = steps_.emplace_back();
  plan::Step& planned = added.planned;
  planned.op = op;
  if (description.origin != nullptr) planned.origin = graph::Origin(std::string(description.origin));
  planned.batch = registers_of(description.batch);
  for (const StepDescription::Operand& operand : description.operands) {
    planned.operands.push_back({.type = operand.type,
                                .batch_strides = registers_of(operand.batch_strides),
                                .shape = registers_of(operand.shape),
                                .strides = registers_of(operand.strides)});
  }
  for (const StepDescription::Weights& view : description.weights)
    planned.weights.push_back({tensor(view.tensor), view.offset, view.shape, view.strides});
  planned.sizes = registers_of(description.sizes);
  planned.result_spaces = description.result_spaces;

  added.routine = cpu::routine_for({.step = planned,
                                    .program = registers_,
                                    .isa = weights_->isa(),
                                    .weights = weights_->store(),
                                    .bodies = bodies});
  added.flushes_subnormals = graph::flushes_subnormals(op, planned.operands.back().type);
  added.is_nested = planned.batch.size() > 1;
  for (plan::Weights& packed : planned.weights) packed.tensor.reset();
  max_operands_ = std::max(max_operands_, planned.operands.size());
  max_batch_rank_ = std::max(max_batch_rank_, planned.batch.size());
  return added;
}

}  // namespace kaon::standalone
