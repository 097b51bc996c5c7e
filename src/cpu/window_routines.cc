#include <algorithm>

#include "cpu/routine.h"
#include "cpu/weight_store.h"
#include "cpu/window_sizes.h"
#include "kernels/channelwise.h"
#include "kernels/convolution.h"
#include "kernels/matmul.h"
#include "plan/window_task.h"

namespace kaon::cpu {
namespace {

kernels::Window window_in(const Block& block, const plan::Registers& sizes) {
  return read_window(sizes, [&block](Register reg) { return block.size(reg); });
}

kernels::Rows<const float> pixels_in(const Block& block, Register stride) {
  return {block.rows_of<const float>(0).data, block.size(stride)};
}

// The algorithm is fixed at load, so sizes that vary count as those of a middling image.
kernels::Window typical_window(const RoutineContext& context) {
  static constexpr std::int64_t kTypicalSide = 48;
  return read_window(context.step.sizes, [&context](Register reg) {
    return context.program.constant(reg).value_or(kTypicalSide);
  });
}

const float* packed_filters(const RoutineContext& context, const kernels::ConvolutionShape& shape,
                            const kernels::ConvolutionAlgorithm& how) {
  const plan::Weights& weights = context.step.weights[0];
  const auto& [planes, lines, columns] = shape.window;
  const float*& known = context.weights.made_from(
      weights, {static_cast<int>(how.kind), how.points[0], how.points[1], how.slides_last_axis ? 1 : 0,
                how.abreast, shape.groups, planes.taps, lines.taps, columns.stride});
  if (known != nullptr) return known;
  auto* packed = context.weights.allocate<float>(packed_size(shape, how));
  pack(context.isa, shape, how,
       {weights.data<float>(), {weights.strides[0], weights.strides[1], weights.strides[2]}}, packed);
  return known = packed;
}

}  // namespace

RoutinePointer make_routine(const graph::op::Conv& op, const RoutineContext& context) {
  const plan::Weights& weights = context.step.weights[0];
  const kernels::ConvolutionShape shape{typical_window(context), op.groups, weights.shape[1],
                                        weights.shape[2] / op.groups};
  const kernels::ConvolutionAlgorithm algorithm =
      choose_algorithm(shape, plan::keeps_to_its_rows(op, weights));
  const float* packed = packed_filters(context, shape, algorithm);
  const kernels::Convolution fixed{shape,      algorithm,
                                   packed,     context.weights.padded(context.step.weights[1]),
                                   op.rectify, may_skip_zeros(context.isa, shape, algorithm, packed)};
  return routine([fixed, isa = context.isa, sizes = context.step.sizes,
                  stride = context.operand(0).strides[0],
                  result = context.step.operands.size() - 1](const Block& block) {
    kernels::Convolution job = fixed;
    job.shape.window = window_in(block, sizes);
    job.x = pixels_in(block, stride);
    job.rows = {block.first_row, block.first_row + block.rows};
    if (result > 1) job.addend = block.rows_of<const float>(1);
    job.result = block.rows_of<float>(result);
    convolve(isa, job, block.scratch_for<float>(scratch_size(job)));
  });
}

RoutinePointer make_routine(const graph::op::Pool& op, const RoutineContext& context) {
  return routine([pool = channelwise_kernels(context.isa).pool, combine = op.combine,
                  sizes = context.step.sizes, stride = context.operand(0).strides[0],
                  channels = context.result().shape[0]](const Block& block) {
    const kernels::Window window = window_in(block, sizes);
    pool(combine, {.window = window,
                   .channels = block.size(channels),
                   .x = pixels_in(block, stride),
                   .rows = {block.first_row, block.first_row + block.rows},
                   .result = block.rows_of<float>(1),
                   .taps = block.scratch_for<kernels::ChannelwiseTap>(most_taps_inside(window))});
  });
}

}  // namespace kaon::cpu
