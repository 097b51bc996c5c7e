// A plan made ready for a GPU. It is immutable; an Execution holds what changes in a run.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "cpu/executable.h"
#include "gpu/routine.h"

namespace kaon::gpu {

struct Executable {
  struct Launches {
    Routine routine;
    const plan::Group* group;
    const plan::Step* step;  // the one that the others are fused to
  };
  // Consecutive groups of `on_cpu`.
  struct Split {
    std::size_t first;
    std::size_t count;
  };
  // An If or a Loop.
  struct Call {
    const plan::Step* step;
    std::size_t number;
    std::vector<std::unique_ptr<const Executable>> bodies;
  };
  using Action = std::variant<Launches, Split, Call>;

  // Frees each of the plan's weights as soon as it is on the device.
  Executable(plan::Plan given, Loader& loader);

  plan::Plan plan;
  std::vector<Address> constants;  // by space
  std::vector<std::vector<Action>> stages;
  std::size_t call_count = 0;
  // The steps that are left to the CPU, and the Binds, as one stage. It is null if there are none.
  std::unique_ptr<const cpu::Executable> on_cpu;
};

// The plan that a Program with these settings takes.
plan::Plan make_plan(const graph::Graph& graph, const Settings& settings, bool list_lodgers = false);

// All that is immutable in a session on a GPU.
class Program {
 public:
  Program(plan::Plan plan, const Settings& settings);

  const Executable& executable() const { return *executable_; }
  const Placement& placement() const { return placement_; }

 private:
  Resident resident_;
  Placement placement_;
  std::unique_ptr<const Executable> executable_;
};

}  // namespace kaon::gpu
