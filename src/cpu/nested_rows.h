#pragma once

#include <vector>

#include "cpu/routine.h"

namespace kaon::cpu {

// Cuts rows of a step with several batch axes into blocks of evenly spaced rows.
class NestedRows {
 public:
  NestedRows(std::size_t max_operands, std::size_t max_batch_rank)
      : cursors_(max_operands), axes_(max_batch_rank) {}

  // The operands of `whole` are those of the step's row 0, and their strides are not read.
  void run(const plan::Step& step, const Routine& routine, const Block& whole);

 private:
  // An axis of the step's batch that is longer than 1 in this run.
  struct Axis {
    std::size_t index;
    std::int64_t size;
    std::int64_t position;
  };

  std::size_t find_axes(const plan::Step& step, const std::int64_t* registers);

  std::vector<Cursor> cursors_;
  std::vector<Axis> axes_;  // innermost first
};

}  // namespace kaon::cpu
