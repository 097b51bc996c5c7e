#include "gpu/cpu_side.h"

#include <algorithm>

#include "gpu/meter.h"
#include "gpu/reach.h"

namespace kaon::gpu {

CpuSide::CpuSide(const cpu::Executable& executable, MemoryAccount& memory, const cpu::Threads& threads)
    : executable_(executable), frame_{.account = &memory}, crew_(executable, frame_, threads) {
  for (const plan::Space& space : executable.plan.spaces) frame_.add_space(space.constant.get());
}

// A result is fetched too if the step leaves gaps in it, or changes it in place.
void CpuSide::find_ranges(const plan::Step& step) {
  for (const plan::Operand& operand : step.operands) {
    const Reach reach = reach_of(step, operand, frame_.registers.data());
    const bool is_here =
        executable_.plan.spaces[operand.space].constant || std::ranges::count(made_here_, operand.space) > 0;
    if (is_here || reach.is_empty()) continue;
    const auto size = static_cast<std::int64_t>(size_of(operand.type));
    const std::int64_t offset = frame_.registers[operand.offset];
    const Range range{operand.space, offset + reach.lowest * size, offset + (reach.highest + 1) * size};
    const auto covers = [&](const Range& other) {
      return other.space == range.space && other.begin <= range.begin && range.end <= other.end;
    };
    const bool writes =
        &operand == &step.operands.back() && !std::holds_alternative<graph::op::Bind>(step.op);
    const bool replaces = writes && reach.count == static_cast<double>(reach.span()) &&
                          !std::holds_alternative<graph::op::Scatter>(step.op);
    const bool is_written = std::ranges::any_of(written_, covers);
    if (!replaces && !is_written && std::ranges::none_of(fetched_, covers)) fetched_.push_back(range);
    if (writes && !is_written) written_.push_back(range);
    frame_.spaces[range.space] = frame_.memory[range.space].reserve(range.end);
  }
  made_here_.insert(made_here_.end(), step.result_spaces.begin(), step.result_spaces.end());
}

void CpuSide::send_results(const plan::Step& step, Channel& channel, std::vector<Address>& spaces,
                           std::vector<Lease>& leases) {
  const auto* host = std::get_if<graph::op::Host>(&step.op);
  if (host == nullptr) return;
  const plan::Operand& own = step.operands.back();
  const auto* sizes =
      reinterpret_cast<const std::int64_t*>(frame_.spaces[own.space] + frame_.registers[own.offset]);
  for (std::size_t i = 0; i < host->results.size(); ++i) {
    std::size_t bytes = size_of(host->results[i].type);
    for (int axis = 0; axis < host->results[i].rank; ++axis) bytes *= *sizes++;
    const int space = step.result_spaces[i];
    spaces[space] = leases[space].reserve(channel, bytes);
    channel.upload(spaces[space], frame_.spaces[space], bytes);
  }
}

void CpuSide::run(Executable::Split split, Channel& channel, std::vector<std::int64_t>& registers,
                  std::vector<Address>& spaces, std::vector<Lease>& leases, Meter* meter) {
  const auto groups = std::span(executable_.stages[0]).subspan(split.first, split.count);
  frame_.registers = registers;
  fetched_.clear();
  written_.clear();
  made_here_.clear();
  for (const cpu::Executable::Group& group : groups) find_ranges(*group.steps[0].planned);
  for (const auto& [space, begin, end] : fetched_) {
    channel.download(frame_.spaces[space] + begin, spaces[space] + begin, end - begin);
  }
  channel.wait();

  FloatControl control;
  for (const cpu::Executable::Group& group : groups) {
    const Ticks start = meter != nullptr ? read_ticks() : 0;
    crew_.run(group, control);
    if (meter != nullptr) meter->add_on_cpu(*group.steps[0].planned, frame_.registers.data(), start);
    control.flush_subnormals(false);
    send_results(*group.steps[0].planned, channel, spaces, leases);
  }
  for (const auto& [space, begin, end] : written_) {
    channel.upload(spaces[space] + begin, frame_.spaces[space] + begin, end - begin);
  }
  registers = frame_.registers;
}

}  // namespace kaon::gpu
