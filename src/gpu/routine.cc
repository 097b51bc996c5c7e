#include "gpu/routine.h"

#include <algorithm>

namespace kaon::gpu {

void Launcher::operator()(const Frame& frame, std::int64_t groups,
                          std::initializer_list<std::int64_t> given) const {
  if (groups == 0) return;
  std::vector<std::uint64_t>& words = frame.channel.launch(*kernel_, groups);
  for (const auto& [kind, value, reg] : arguments_) {
    switch (kind) {
      case Argument::Kind::Size: words.push_back(frame.sizes[reg]); break;
      case Argument::Kind::Place: words.push_back(frame.spaces[value] + frame.sizes[reg]); break;
      case Argument::Kind::Fixed: words.push_back(value); break;
      case Argument::Kind::Given: words.push_back(std::data(given)[value]); break;
      case Argument::Kind::Status: words.push_back(frame.channel.status()); break;
    }
  }
}

std::optional<Sizes> RoutineContext::fixed_sizes(const plan::Registers& registers) const {
  if (!std::ranges::all_of(registers, [this](Register reg) { return constant(reg).has_value(); }))
    return std::nullopt;
  return Sizes{program.initial_registers().data()};
}

plan::Registers RoutineContext::rows_sharing(std::initializer_list<std::size_t> operands) const {
  const bool shared = std::ranges::all_of(
      operands, [this](std::size_t index) { return constant(operand(index).batch_strides.back()) == 0; });
  return shared ? plan::Registers{step.batch.back()} : plan::Registers{};
}

}  // namespace kaon::gpu
