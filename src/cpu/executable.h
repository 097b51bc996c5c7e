// A plan made ready for the CPU. It is immutable; an Execution holds what changes in a run.
#pragma once

#include <memory>
#include <vector>

#include "cpu/program.h"
#include "cpu/weight_store.h"

namespace kaon::cpu {

struct Executable final : Program {
  // An operand, with what the common case needs side by side.
  struct Address {
    int space;
    Register offset;
    Register window;
    Register row_stride;  // along the last batch axis
    std::int64_t element_size;
  };

  struct Step {
    RoutinePointer routine;
    std::vector<Address> addresses;
    const plan::Step* planned;
    std::int64_t rows_per_group_row;
    bool has_one_axis;
    bool flushes_subnormals;
    bool in_order;  // its rows may write the same elements
  };

  struct Group {
    Register rows;
    Register tile_rows;
    std::int64_t row_unit;
    std::size_t first_step;  // counted through the plan
    std::vector<Step> steps;
  };

  // Frees each of the plan's weights as soon as it is packed.
  Executable(plan::Plan given, kernels::Isa isa, bool in_bfloat16 = false);

  std::size_t input_count() const override { return plan.inputs.size(); }
  std::unique_ptr<ProgramRun> start(const Frame& outer) const override;

  plan::Plan plan;
  WeightStore weights;
  std::vector<std::vector<Group>> stages;
  std::size_t max_operands = 0;
  std::size_t max_batch_rank = 0;
  std::size_t max_group_size = 0;
};

}  // namespace kaon::cpu
