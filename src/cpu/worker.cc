#include "cpu/worker.h"

#include <algorithm>

#include "base/fail.h"

namespace kaon::cpu {

Worker::Worker(const Executable& executable, Frame& frame)
    : frame_(frame),
      origins_(executable.max_operands),
      cursors_(executable.max_operands),
      axes_(executable.max_batch_rank) {}

void Worker::run_tile(const Executable::Group& group, std::int64_t first_row, std::int64_t rows,
                      FloatControl& control, Turns* turns) {
  for (const Executable::Step& step : group.steps) {
    const bool takes_turns = step.in_order && turns != nullptr;
    if (takes_turns && !turns->await(&step - group.steps.data(), first_row)) return;
    control.flush_subnormals(step.flushes_subnormals);
    try {
      run_step(step, first_row, rows);
    } catch (const Error& error) {
      if (!step.planned->origin) throw;
      fail(error.code(), *step.planned->origin, ": ", error.what());
    }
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
  if (step.has_one_axis) {
    step.routine->run({rows, cursors_.data(), registers, scratch_, frame_, first_row});
  } else {
    run_nested(step, first_row, rows);
  }
}

// Axes that the plan had to keep apart often merge in a run: a batch of one, or a broadcast that was not.
std::size_t Worker::find_axes(const plan::Step& step) {
  const std::int64_t* registers = frame_.registers.data();
  std::size_t count = 0;
  for (std::size_t index = step.batch.size(); index-- > 0;) {
    const std::int64_t size = registers[step.batch[index]];
    if (size == 1) continue;
    const auto continues = [&](const plan::Operand& operand) {
      const Axis& inner = axes_[count - 1];
      return registers[operand.batch_strides[index]] ==
             registers[operand.batch_strides[inner.index]] * inner.size;
    };
    if (count > 0 && std::ranges::all_of(step.operands, continues)) {
      axes_[count - 1].size *= size;
    } else {
      axes_[count++] = {index, size, 0};
    }
  }
  if (count == 0) axes_[count++] = {0, 1, 0};
  return count;
}

void Worker::run_nested(const Executable::Step& step, std::int64_t first_row, std::int64_t rows) {
  std::int64_t* registers = frame_.registers.data();
  const std::vector<plan::Operand>& operands = step.planned->operands;
  const std::span axes(axes_.data(), find_axes(*step.planned));
  for (auto axis = axes.begin(); first_row > 0; ++axis) {
    axis->position = first_row % axis->size;
    first_row /= axis->size;
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    origins_[i] = cursors_[i].data;
    cursors_[i].row_stride = registers[operands[i].batch_strides[axes[0].index]];
  }
  while (rows > 0) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      std::int64_t offset = 0;
      for (const Axis& axis : axes)
        offset += axis.position * registers[operands[i].batch_strides[axis.index]];
      cursors_[i].data = origins_[i] + offset * step.addresses[i].element_size;
    }
    const std::int64_t run = std::min(rows, axes[0].size - axes[0].position);
    step.routine->run({run, cursors_.data(), registers, scratch_, frame_});
    rows -= run;
    axes[0].position = 0;
    for (Axis& axis : axes.subspan(1)) {
      if (++axis.position < axis.size) break;
      axis.position = 0;
    }
  }
}

}  // namespace kaon::cpu
