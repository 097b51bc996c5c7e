// Operations that look along an axis.
#include <cstring>
#include <limits>

#include "cpu/combine.h"
#include "cpu/routine.h"
#include "kernels/move.h"
#include "kernels/rows.h"
#include "kernels/top_k.h"

namespace kaon::cpu {
namespace {

// The bytes of what an empty axis reduces to.
std::uint64_t identity_of(Combine combine, DataType type) {
  return visit_type(type, [combine]<class T>(T) {
    std::uint64_t bits = 0;
    if constexpr (std::is_arithmetic_v<T>) {
      using Limits = std::numeric_limits<T>;
      T value = static_cast<T>(combine == Combine::Product);
      if constexpr (Limits::has_infinity) {
        if (combine == Combine::Min) value = Limits::infinity();
        if (combine == Combine::Max) value = -Limits::infinity();
      } else {
        if (combine == Combine::Min) value = Limits::max();
        if (combine == Combine::Max) value = Limits::lowest();
      }
      std::memcpy(&bits, &value, sizeof value);
    }
    return bits;
  });
}

// For any type: folds the second half of a copy onto the first until one element is left.
RoutinePointer reduce_by_halves(Combine combine, const RoutineContext& context) {
  const plan::Operand& x = context.operand(0);
  return routine([loop = find_combining_loop(context.isa, combine, x.type), &move = move_kernels(context.isa),
                  identity = identity_of(combine, x.type), size = static_cast<std::int64_t>(size_of(x.type)),
                  length = x.shape[0], stride = x.strides[0],
                  width = context.result().shape[0]](const Block& block) {
    const std::int64_t inner = block.size(width);
    auto* work = block.scratch_for<std::byte>(block.size(length) * inner * size);
    for (std::int64_t row = 0; row < block.rows; ++row) {
      std::int64_t left = block.size(length);
      const std::byte* source = block.operands[0].data + row * block.operands[0].row_stride * size;
      copy(move, size, {source, block.size(stride), 1}, {work, inner, 1}, left, inner);
      for (; left > 1; left -= left / 2) {
        combine_into(loop, work, work + (left - left / 2) * inner * size, left / 2 * inner);
      }
      copy(move, size,
           left == 0 ? kernels::Matrix<const void>{&identity, 0, 0} : kernels::Matrix<const void>{work},
           {block.operands[1].data + row * block.operands[1].row_stride * size}, 1, inner);
    }
  });
}

}  // namespace

RoutinePointer make_routine(const graph::op::Reduce& op, const RoutineContext& context) {
  const plan::Operand& x = context.operand(0);
  if (x.type != DataType::Float32) return reduce_by_halves(op.combine, context);
  const kernels::RowKernels& kernels = row_kernels(context.isa);
  if (x.shape.size() == 1) {
    return routine([&kernels, op, length = x.shape[0]](const Block& block) {
      kernels.reduce_rows(op.combine, block.rows_of<const float>(0), block.rows_of<float>(1), block.rows,
                          block.size(length));
    });
  }
  return routine(
      [&kernels, op, length = x.shape[0], inner = x.shape[1], stride = x.strides[0]](const Block& block) {
        for (std::int64_t row = 0; row < block.rows; ++row) {
          kernels.reduce_columns(op.combine, {block.rows_of<const float>(0).row(row), block.size(stride)},
                                 block.rows_of<float>(1).row(row), block.size(length), block.size(inner));
        }
      });
}

RoutinePointer make_routine(const graph::op::Softmax& op, const RoutineContext& context) {
  return routine([softmax = row_kernels(context.isa).softmax, op,
                  length = context.result().shape[0]](const Block& block) {
    softmax(op.undefined_row, block.rows_of<const float>(0), block.rows_of<float>(1), block.rows,
            block.size(length));
  });
}

RoutinePointer make_routine(const graph::op::Normalize& op, const RoutineContext& context) {
  return routine([normalize = row_kernels(context.isa).normalize, op, length = context.result().shape[0],
                  result = context.step.operands.size() - 1](const Block& block) {
    kernels::Normalization how{op.epsilon, op.centered, nullptr, nullptr, op.rectify};
    if (result > 1) {
      how.scale = block.rows_of<const float>(1).data;
      how.shift = block.rows_of<const float>(2).data;
    }
    normalize(how, block.rows_of<const float>(0), block.rows_of<float>(result), block.rows,
              block.size(length));
  });
}

RoutinePointer make_routine(const graph::op::TopK& op, const RoutineContext& context) {
  return routine([&kernels = top_k_kernels(context.isa), op, type = context.operand(0).type,
                  length = context.operand(0).shape[0],
                  count = context.result().shape[0]](const Block& block) {
    auto* scratch = block.scratch_for<std::byte>(kernels::top_k_scratch_bytes(block.size(length)));
    const std::int64_t row_bytes = block.operands[0].row_stride * static_cast<std::int64_t>(size_of(type));
    for (std::int64_t row = 0; row < block.rows; ++row) {
      top_k(kernels, type, block.operands[0].data + row * row_bytes, block.size(length), block.size(count),
            op.largest, block.rows_of<std::int64_t>(1).row(row), scratch);
    }
  });
}

}  // namespace kaon::cpu
