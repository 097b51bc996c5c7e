// Computes constants at load. A few bytes of model can ask for days of that, so the work is counted first.
#include "base/fail.h"
#include "cpu/execution.h"
#include "graph/host_operation.h"
#include "plan/cost.h"
#include "session/compile.h"
#include "session/outputs.h"

namespace kaon {
namespace {

// As plan/cost.h estimates them. Stored data earns more, so that weights of any size can be prepared.
constexpr double kMaxCycles = 2e9, kCyclesPerStoredByte = 64;

// These two compare each row, or each box, with all the others.
double passes_of(const plan::Step& step, const std::int64_t* registers) {
  const auto* host = std::get_if<graph::op::Host>(&step.op);
  const std::string_view name = host != nullptr ? host->operation->name() : "";
  if (name != "Eliminate" && name != "Suppress") return 1;
  return static_cast<double>(registers[step.operands[0].shape[1]]);
}

double unearned_cycles(const plan::Plan& plan) {
  std::vector<std::int64_t> registers = plan.program.initial_registers();
  double cycles = 0;
  for (const plan::Stage& stage : plan.stages) {
    plan.program.run(stage.sizes, registers.data());
    for (const plan::Group& group : stage.groups) {
      for (const plan::Step& step : group.steps) {
        const double per_row =
            plan::cycles_per_row(step, registers.data()) * passes_of(step, registers.data());
        cycles += plan::element_count(step.batch, registers.data()) * per_row;
      }
    }
  }
  for (const plan::Space& space : plan.spaces) {
    if (space.constant) cycles -= kCyclesPerStoredByte * static_cast<double>(space.constant->byte_size());
  }
  return std::max(cycles, 0.0);
}

}  // namespace

graph::Evaluator make_evaluator(kernels::Isa isa, std::size_t memory_limit) {
  return [isa, memory_limit, spent = std::make_shared<double>()](const graph::Graph& graph) {
    plan::Plan plan = plan::make_plan(graph, {.tile = false});
    try {
      const double cycles = unearned_cycles(plan);
      if (*spent + cycles > kMaxCycles) {
        unsupported("computing the model's constants would take about ", *spent + cycles,
                    " cycles, and the limit is ", kMaxCycles);
      }
      *spent += cycles;
      const cpu::Executable executable(std::move(plan), isa);
      FreshOutputs outputs(graph.outputs.size());
      MemoryAccount account(memory_limit);
      cpu::Execution execution(executable, account);  // it holds the text of strings
      execution.run({}, outputs);
      return outputs.take();
    } catch (const Error& error) {
      // No caller has given anything yet, so a bad value is the model's.
      if (error.code() != ErrorCode::InvalidArgument) throw;
      invalid_model(error.what());
    }
  };
}

}  // namespace kaon
