#include "gpu/meter.h"

#include "plan/survey.h"

namespace kaon::gpu {

void Meter::add_launches(const plan::Group& group, const plan::Step& step, const std::int64_t* registers,
                         std::size_t first_launch) {
  Work total;
  for (const plan::Step& member : group.steps) {
    const Work work = work_of(member, registers);
    total.flops += work.flops;
    total.bytes += work.bytes;
    // What passes within the kernel stays in registers.
    for (const plan::Operand& operand : member.operands)
      total.bytes -= operand.space == plan::kTileSpace ? bytes_touched(member, operand, registers) : 0;
  }
  entries_.push_back(
      {{step.number, Ledger::this_thread(), 0, 0}, total, first_launch, channel_.launch_count()});
}

void Meter::add_on_cpu(const plan::Step& step, const std::int64_t* registers, Ticks start) {
  entries_.push_back({{step.number, Ledger::this_thread(), start, read_ticks()}, work_of(step, registers)});
}

void Meter::end_run(const plan::Plan& plan, const std::int64_t* registers) {
  for (auto& [span, work, first_launch, end_launch] : entries_) {
    if (first_launch < end_launch) {
      span.start = channel_.launch_times()[first_launch].first;
      span.end = channel_.launch_times()[end_launch - 1].second;
    }
    const Ledger::Sample sample{span.end - span.start, work};
    ledger_.add_run(span.step, {&sample, 1});
    if (sample.ticks > 0 && ledger_.room_for_spans() > 0) ledger_.add_spans({&span, 1});
  }
  if (ledger_.would_keep_memory(planned_bytes(plan, registers)))
    ledger_.offer_memory(memory_of(plan, registers));
}

void share_origins(plan::Plan& plan) {
  for (plan::Stage& stage : plan.stages) {
    for (plan::Group& group : stage.groups) {
      graph::Origin all;
      for (const plan::Step& step : group.steps) all = all.with(step.origin);
      for (plan::Step& step : group.steps) {
        step.origin = step.origin.with(all);
        for (plan::Plan& body : step.bodies) share_origins(body);
      }
    }
  }
}

}  // namespace kaon::gpu
