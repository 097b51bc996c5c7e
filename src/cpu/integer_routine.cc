#include "cpu/routine.h"
#include "cpu/weight_store.h"
#include "cpu/window_sizes.h"
#include "kernels/integer_product.h"

namespace kaon::cpu {
namespace {

kernels::PackedIntegers packed_weights(const RoutineContext& context, const kernels::IntegerShape& shape) {
  const auto vector = [&](std::size_t index) -> kernels::Rows<const std::int32_t> {
    return {context.step.weights[index].data<std::int32_t>(), context.step.weights[index].strides[0]};
  };
  const plan::Weights& codes = context.step.weights[0];
  const kernels::IntegerKernels& kernels = integer_kernels(context.isa);
  return pack(kernels, shape,
              {codes.data<std::uint8_t>(),
               codes.tensor->type() == DataType::Int8,
               {codes.strides[0], codes.strides[1], codes.strides[2]},
               vector(1),
               vector(2)},
              context.weights.allocate<std::int32_t>(packed_size(kernels, shape)));
}

}  // namespace

RoutinePointer make_routine(const graph::op::IntegerProduct& op, const RoutineContext& context) {
  const std::vector<std::int64_t>& sizes = context.step.weights[0].shape;
  const kernels::IntegerShape shape{sizes[0], op.groups, sizes[1], sizes[2] / op.groups};
  const kernels::IntegerProduct fixed{shape,
                                      packed_weights(context, shape),
                                      context.operand(0).type == DataType::Int8,
                                      context.result().type,
                                      op.rectify,
                                      op.result_zero};
  return routine([fixed, &kernels = integer_kernels(context.isa), window = context.step.sizes,
                  operands = context.step.operands](const Block& block) {
    kernels::IntegerProduct product = fixed;
    product.x = block.rows_of<const std::uint8_t>(0);
    product.rows = {0, block.rows};
    if (window.empty()) {
      product.window.back() = {.inputs = block.rows, .outputs = block.rows};
    } else {
      product.window = read_window(window, [&block](Register reg) { return block.size(reg); });
      product.x.stride = block.size(operands[0].strides[0]);
      product.rows = {block.first_row, block.first_row + block.rows};
    }
    const auto per_column = [&](std::size_t index) -> kernels::Rows<const float> {
      return {block.rows_of<const float>(index).data, block.size(operands[index].shape[0]) == 1 ? 0 : 1};
    };
    product.x_zero = *block.rows_of<const std::int32_t>(1).data;
    if (product.result_type != DataType::Int32) {
      product.scale = per_column(2);
      product.shift = per_column(3);
    }
    product.result = block.rows_of<void>(operands.size() - 1);
    kernels.multiply(product, block.scratch_for<std::uint8_t>(kernels.scratch_bytes(product)));
  });
}

}  // namespace kaon::cpu
