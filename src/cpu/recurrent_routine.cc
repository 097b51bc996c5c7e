#include "cpu/routine.h"
#include "cpu/weight_store.h"
#include "kernels/recurrent.h"

namespace kaon::cpu {
namespace {

const float* pack_columns(WeightStore& store, plan::Weights matrix, std::int64_t first, std::int64_t count) {
  matrix.offset += first * matrix.strides[1];
  matrix.shape[1] = count;
  return store.packed(matrix);
}

kernels::RecurrentLayer layer_of(const Recurrence& recurrence, const RoutineContext& context) {
  const plan::Weights& weights = context.step.weights[0];
  kernels::RecurrentLayer layer{recurrence, weights.shape[0]};
  layer.weights = pack_columns(context.weights, weights, 0, layer.leading_columns());
  layer.has_finite_weights =
      matmul_kernels(context.isa).is_finite(layer.weights, layer.hidden, layer.leading_columns());
  if (recurrence.cell == Recurrence::Cell::Gru) {
    layer.candidate_weights = pack_columns(context.weights, weights, layer.leading_columns(), layer.hidden);
  }
  layer.candidate_bias = context.weights.padded(context.step.weights[1]);
  return layer;
}

}  // namespace

RoutinePointer make_routine(const graph::op::Recurrent& op, const RoutineContext& context) {
  return routine([layer = layer_of(op.recurrence, context), run = recurrent_kernels(context.isa).run,
                  steps = context.operand(0).shape[0], input_stride = context.operand(0).strides[0],
                  result_stride = context.result().strides[0],
                  result = context.step.operands.size() - 1](const Block& block) {
    kernels::Sequences sequences{.rows = block.rows,
                                 .steps = block.size(steps),
                                 .inputs = block.matrix_of<const float>(0, input_stride),
                                 .initial = block.rows_of<const float>(1),
                                 .result = block.matrix_of<float>(result, result_stride)};
    if (result > 2) sequences.lengths = block.rows_of<const std::int64_t>(2);
    run(layer, sequences,
        block.scratch_for<float>(kernels::recurrent_scratch_size(block.rows, layer.hidden)));
  });
}

}  // namespace kaon::cpu
