#include "cpu/worker.h"

#include "base/fail.h"
#include "cpu/meter.h"

namespace kaon::cpu {

Worker::Worker(const Executable& executable, Frame& frame)
    : frame_(frame),
      tile_memory_(frame.account),
      scratch_(frame.account),
      cursors_(executable.max_operands),
      nested_(executable.max_operands, executable.max_batch_rank) {}

template <bool kTimed>
void Worker::run_steps(const Executable::Group& group, std::int64_t first_row, std::int64_t rows,
                       FloatControl& control, Turns* turns) {
  if (kTimed) timer_->start();
  for (const Executable::Step& step : group.steps) {
    const bool takes_turns = step.in_order && turns != nullptr;
    if (takes_turns && !turns->await(&step - group.steps.data(), first_row)) return;
    if (kTimed && takes_turns) timer_->start();
    control.flush_subnormals(step.flushes_subnormals);
    try {
      run_step(step, first_row, rows);
    } catch (const Error& error) {
      if (!step.planned->origin) throw;
      fail(error.code(), *step.planned->origin, ": ", error.what());
    }
    if (kTimed) timer_->lap(group.first_step + (&step - group.steps.data()));
    if (takes_turns) turns->pass(&step - group.steps.data(), first_row + rows);
  }
}

inline void Worker::run_step(const Executable::Step& step, std::int64_t first_group_row,
                             std::int64_t group_rows) {
  std::int64_t* registers = frame_.registers.data();
  const std::int64_t first_row = first_group_row * step.rows_per_group_row;
  const std::int64_t rows = group_rows * step.rows_per_group_row;
  const std::int64_t skipped = step.has_one_axis ? first_row : 0;
  Cursor* cursor = cursors_.data();
  for (const Executable::Address& address : step.addresses) {
    const std::int64_t stride = registers[address.row_stride];
    const std::int64_t offset = registers[address.offset] - first_group_row * registers[address.window] +
                                skipped * stride * address.element_size;
    *cursor++ = {(address.space == plan::kTileSpace ? tile_ : frame_.spaces[address.space]) + offset, stride};
  }
  const Block block{rows, cursors_.data(), registers, scratch_, frame_, first_row};
  if (step.has_one_axis) {
    step.routine->run(block);
  } else {
    nested_.run(*step.planned, *step.routine, block);
  }
}

template void Worker::run_steps<false>(const Executable::Group&, std::int64_t, std::int64_t, FloatControl&,
                                       Turns*);
template void Worker::run_steps<true>(const Executable::Group&, std::int64_t, std::int64_t, FloatControl&,
                                      Turns*);

}  // namespace kaon::cpu
