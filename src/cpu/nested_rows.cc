#include "cpu/nested_rows.h"

#include <algorithm>

namespace kaon::cpu {

// Axes that the plan had to keep apart often merge in a run: a batch of one, or a broadcast that was not.
std::size_t NestedRows::find_axes(const plan::Step& step, const std::int64_t* registers) {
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

void NestedRows::run(const plan::Step& step, const Routine& routine, const Block& whole) {
  std::int64_t* registers = whole.registers;
  std::int64_t first_row = whole.first_row, rows = whole.rows;
  const std::vector<plan::Operand>& operands = step.operands;
  const std::span axes(axes_.data(), find_axes(step, registers));
  for (auto axis = axes.begin(); first_row > 0; ++axis) {
    axis->position = first_row % axis->size;
    first_row /= axis->size;
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    cursors_[i].row_stride = registers[operands[i].batch_strides[axes[0].index]];
  }
  while (rows > 0) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      std::int64_t offset = 0;
      for (const Axis& axis : axes)
        offset += axis.position * registers[operands[i].batch_strides[axis.index]];
      cursors_[i].data =
          whole.operands[i].data + offset * static_cast<std::int64_t>(size_of(operands[i].type));
    }
    const std::int64_t run = std::min(rows, axes[0].size - axes[0].position);
    routine.run({run, cursors_.data(), registers, whole.scratch, whole.frame});
    rows -= run;
    axes[0].position = 0;
    for (Axis& axis : axes.subspan(1)) {
      if (++axis.position < axis.size) break;
      axis.position = 0;
    }
  }
}

}  // namespace kaon::cpu
