#include "cpu/routine.h"
#include "kernels/forest.h"

namespace kaon::cpu {
namespace {

template <class T>
RoutinePointer walk(const Forest& forest, kernels::ForestKernels::Evaluate<T> evaluate) {
  return routine([packed = kernels::PackedForest<T>(forest), evaluate](const Block& block) {
    evaluate(packed, block.rows_of<const T>(0), block.rows_of<T>(1), block.rows);
  });
}

}  // namespace

RoutinePointer make_routine(const graph::op::Trees& op, const RoutineContext& context) {
  const kernels::ForestKernels& kernels = forest_kernels(context.isa);
  return context.result().type == DataType::Float32 ? walk<float>(*op.forest, kernels.evaluate_floats)
                                                    : walk<double>(*op.forest, kernels.evaluate_doubles);
}

}  // namespace kaon::cpu
