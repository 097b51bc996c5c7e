// A routine carries out one step of a plan, with the Maps that are fused to it: it reads the sizes and
// launches.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "gpu/loader.h"
#include "plan/plan.h"

namespace kaon::gpu {

using plan::Register;

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

// The sizes of a run.
struct Sizes {
  const std::int64_t* registers;

  std::int64_t operator[](Register reg) const { return registers[reg]; }
  std::int64_t product(const plan::Registers& factors) const {
    std::int64_t total = 1;
    for (const Register factor : factors) total *= registers[factor];
    return total;
  }
};

struct Frame {
  Sizes sizes;
  const Address* spaces;
  Address temporary;  // for the length of a step
  Channel& channel;
};

// A kernel, and where its arguments come from.
class Launcher {
 public:
  struct Argument {
    enum class Kind : std::uint8_t { Size, Place, Fixed, Given, Status };

    Kind kind;
    std::uint64_t value = 0;  // a Place's space, or the position among the given ones
    Register reg = 0;
    bool operator==(const Argument&) const = default;
  };

  Launcher(const Kernel& kernel, std::vector<Argument> arguments)
      : kernel_(&kernel), arguments_(std::move(arguments)) {}

  // Does nothing without groups.
  void operator()(const Frame& frame, std::int64_t groups,
                  std::initializer_list<std::int64_t> given = {}) const;

 private:
  const Kernel* kernel_;
  std::vector<Argument> arguments_;
};

struct Routine {
  // The result is not empty.
  std::function<void(const Frame&)> enqueue;
  std::function<std::size_t(Sizes)> temporary_bytes{};
};

struct RoutineContext {
  const plan::Step& step;
  // Maps that give the step's operand, and take its result, in a Tile space. Either may be null.
  const plan::Step* producer;
  const plan::Step* consumer;
  const plan::ShapeProgram& program;
  Loader& loader;
  // The chain of Dense steps that leads to this one, if it is fused to any.
  std::span<const plan::Step> earlier_layers;

  const plan::Operand& operand(std::size_t index) const { return step.operands[index]; }
  const plan::Operand& result() const { return step.operands.back(); }
  const Traits& traits() const { return loader.settings.device->traits; }
  std::optional<std::int64_t> constant(Register reg) const { return program.constant(reg); }
  // The sizes as they are at load, if all of these are constant.
  std::optional<Sizes> fixed_sizes(const plan::Registers& registers) const;
  // Rows that follow each other along the last batch axis share `operands`: this is their number, or else
  // none.
  plan::Registers rows_sharing(std::initializer_list<std::size_t> operands) const;
};

// One overload for each operation that has kernels.
Routine make_routine(const graph::op::Sizes& op, const RoutineContext& context);
Routine make_routine(const graph::op::Iota& op, const RoutineContext& context);
Routine make_routine(const graph::op::Map& op, const RoutineContext& context);
Routine make_routine(const graph::op::WrapIndex& op, const RoutineContext& context);
Routine make_routine(const graph::op::Gather& op, const RoutineContext& context);
Routine make_routine(const graph::op::GatherAdd& op, const RoutineContext& context);
Routine make_routine(const graph::op::Pool& op, const RoutineContext& context);
Routine make_routine(const graph::op::Reduce& op, const RoutineContext& context);
Routine make_routine(const graph::op::Softmax& op, const RoutineContext& context);
Routine make_routine(const graph::op::Normalize& op, const RoutineContext& context);
Routine make_routine(const graph::op::Cumulate& op, const RoutineContext& context);
Routine make_routine(const graph::op::Compact& op, const RoutineContext& context);
Routine make_routine(const graph::op::TopK& op, const RoutineContext& context);
Routine make_routine(const graph::op::Scatter& op, const RoutineContext& context);
Routine make_routine(const graph::op::MatMul& op, const RoutineContext& context);
Routine make_routine(const graph::op::Dense& op, const RoutineContext& context);
Routine make_routine(const graph::op::Conv& op, const RoutineContext& context);
Routine make_routine(const graph::op::IntegerProduct& op, const RoutineContext& context);
Routine make_routine(const graph::op::Attention& op, const RoutineContext& context);
Routine make_routine(const graph::op::Recurrent& op, const RoutineContext& context);
// Only for what sampled_regions recognises.
Routine make_routine(const graph::op::Host& op, const RoutineContext& context);

}  // namespace kaon::gpu
