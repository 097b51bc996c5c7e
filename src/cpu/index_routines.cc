// Operations that make or follow indices.
#include <cstring>
#include <numeric>

#include "base/fail.h"
#include "cpu/combine.h"
#include "cpu/routine.h"
#include "kernels/move.h"

namespace kaon::cpu {
namespace {

using kernels::Indices;

Indices indices_of(const Block& block, std::size_t operand, Register size) {
  const auto rows = block.rows_of<const std::int64_t>(operand);
  return {rows.data, rows.stride, block.rows, block.size(size)};
}

void require_all_done(const Indices& indices, std::int64_t done) {
  if (done == indices.count) return;
  invalid_argument("index ", indices.given(done), " is out of range for an axis of size ", indices.size);
}

// Calls `use(i, position)` for each index in turn.
template <class Use>
void for_each_index(const Indices& indices, const Use& use) {
  std::int64_t i = 0;
  for (; i < indices.count && indices.holds(indices[i]); ++i) use(i, indices[i]);
  require_all_done(indices, i);
}

}  // namespace

RoutinePointer make_routine(const graph::op::Iota& /*op*/, const RoutineContext& context) {
  return routine([count = context.result().shape[0]](const Block& block) {
    std::int64_t* result = block.rows_of<std::int64_t>(0).data;
    std::iota(result, result + block.size(count), std::int64_t{0});
  });
}

RoutinePointer make_routine(const graph::op::WrapIndex& /*op*/, const RoutineContext& context) {
  return routine([size = context.step.sizes[0]](const Block& block) {
    const auto result = block.rows_of<std::int64_t>(1);
    for_each_index(indices_of(block, 0, size),
                   [&](std::int64_t i, std::int64_t position) { *result.row(i) = position; });
  });
}

RoutinePointer make_routine(const graph::op::Compact& /*op*/, const RoutineContext& context) {
  return routine(
      [length = context.operand(0).shape[0], count = context.result().shape[0]](const Block& block) {
        const std::uint8_t* mask = block.rows_of<const std::uint8_t>(0).data;
        std::int64_t* result = block.rows_of<std::int64_t>(1).data;
        const std::int64_t end = block.size(length), wanted = block.size(count);
        for (std::int64_t position = 0, found = 0; position < end && found < wanted; ++position) {
          result[found] = position;
          found += static_cast<std::int64_t>(mask[position] != 0);
        }
      });
}

RoutinePointer make_routine(const graph::op::Gather& /*op*/, const RoutineContext& context) {
  const plan::Operand& table = context.operand(0);
  return routine([&move = move_kernels(context.isa), element_size = size_of(table.type),
                  size = table.shape[0], inner = table.shape[1],
                  stride = table.strides[0]](const Block& block) {
    const Indices indices = indices_of(block, 1, size);
    require_all_done(
        indices, gather(move, element_size, {block.operands[0].data, block.size(stride)},
                        block.operands[0].row_stride, indices, block.rows_of<void>(2), block.size(inner)));
  });
}

RoutinePointer make_routine(const graph::op::GatherAdd& op, const RoutineContext& context) {
  const plan::Operand& table = context.operand(0);
  return routine([gather_add = move_kernels(context.isa).gather_add, op, size = table.shape[0],
                  inner = table.shape[1], stride = table.strides[0]](const Block& block) {
    const Indices indices = indices_of(block, 1, size);
    const auto tables = block.rows_of<const float>(0);
    require_all_done(indices, gather_add({tables.data, block.size(stride)}, tables.stride, indices,
                                         block.rows_of<const float>(2), op.rectify, block.rows_of<float>(3),
                                         block.size(inner)));
  });
}

RoutinePointer make_routine(const graph::op::Scatter& op, const RoutineContext& context) {
  const plan::Operand& table = context.result();
  const Register size = table.shape[0], inner = table.shape[1], stride = table.strides[0];
  if (table.type == DataType::Float32) {
    return routine([=, scatter = move_kernels(context.isa).scatter](const Block& block) {
      const Indices indices = indices_of(block, 0, size);
      require_all_done(indices,
                       scatter(op.combine, block.rows_of<const float>(1), indices,
                               {block.rows_of<float>(2).data, block.size(stride)}, block.size(inner)));
    });
  }
  const kernels::Loop loop =
      op.combine == Combine::Assign ? nullptr : find_combining_loop(context.isa, op.combine, table.type);
  return routine([=, element_size = static_cast<std::int64_t>(size_of(table.type))](const Block& block) {
    const kernels::Rows<const std::byte> updates{block.operands[1].data,
                                                 block.operands[1].row_stride * element_size};
    const kernels::Rows<std::byte> targets{block.operands[2].data, block.size(stride) * element_size};
    const std::int64_t count = block.size(inner), bytes = count * element_size;
    for_each_index(indices_of(block, 0, size), [&](std::int64_t i, std::int64_t position) {
      if (loop != nullptr) {
        combine_into(loop, targets.row(position), updates.row(i), count);
      } else {
        std::memcpy(targets.row(position), updates.row(i), bytes);
      }
    });
  });
}

}  // namespace kaon::cpu
