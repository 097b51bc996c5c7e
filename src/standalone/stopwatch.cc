#include "standalone/stopwatch.h"

#include <utility>

namespace kaon::standalone {

std::shared_ptr<const Profiler> Profiler::of(std::initializer_list<Row> steps) {
  std::vector<StepInfo> infos;
  for (const Row& step : steps) {
    StepInfo& info = infos.emplace_back(StepInfo{.group = step.group, .operation = step.operation});
    for (const auto& [op_type, name, output, position] : step.nodes)
      info.nodes.push_back({op_type, name, output, position});
  }
  auto profiler = std::make_shared<Profiler>();
  profiler->ledger_.add_steps(std::move(infos));
  return profiler;
}

Profile Profiler::read(kernels::Isa isa) const {
  Profile profile = ledger_.read();
  profile.device = "cpu";
  profile.isa = name_of(isa);
  return profile;
}

CallWatch::~CallWatch() {
  if (std::uncaught_exceptions() == exceptions_) ledger_.add_call(start_, read_ticks());
}

struct Stopwatch::State final : cpu::StepState {
  // Of a plan, a meter reads the steps and the bytes of memory. Those are left at zero.
  static plan::Plan outline(const Program& program, std::size_t first_step) {
    plan::Plan outline;
    plan::Stage& stage = outline.stages.emplace_back();
    stage.arena_bytes = stage.tile_bytes = program.zero_;
    std::vector<plan::Step>& steps = stage.groups.emplace_back().steps;
    for (const Step& step : program.steps_) steps.emplace_back(step.planned).number = first_step++;
    return outline;
  }

  State(const Program& program, std::size_t first_step, Ledger& ledger, cpu::Meter* outer)
      : plan(outline(program, first_step)), meter(plan, 1, ledger, outer) {}

  plan::Plan plan;
  cpu::Meter meter;
  std::vector<std::int64_t> last_sizes;
};

Stopwatch::Stopwatch(Run& run, std::size_t first_step) : run_(run) {
  if (!run.timing_) {
    cpu::Meter* outer = run.outer_meter_;
    auto state = std::make_unique<State>(run.program_, first_step,
                                         outer != nullptr ? outer->ledger() : run.profiler_->ledger(), outer);
    run.frame_.meter = &state->meter;
    run.timing_ = std::move(state);
  }
  timer_ = &run.frame_.meter->timer(0);
  run.frame_.meter->begin_run();
}

void Stopwatch::finish() {
  auto& state = static_cast<State&>(*run_.timing_);
  const bool sizes_changed = state.last_sizes != run_.frame_.registers;
  if (sizes_changed) state.last_sizes = run_.frame_.registers;
  state.meter.end_run(run_.registers(), sizes_changed);
}

}  // namespace kaon::standalone
