#include "cpu/routine.h"
#include "kernels/forest.h"

namespace kaon::cpu {
namespace {

template <class T>
RoutinePointer walk(const Forest& forest) {
  return routine([packed = kernels::PackedForest<T>(forest)](const Block& block) {
    evaluate(packed, block.rows_of<const T>(0), block.rows_of<T>(1), block.rows,
             block.scratch_for<T>(scratch_size(packed, block.rows)));
  });
}

}  // namespace

RoutinePointer make_routine(const graph::op::Trees& op, const RoutineContext& context) {
  return context.result().type == DataType::Float32 ? walk<float>(*op.forest) : walk<double>(*op.forest);
}

}  // namespace kaon::cpu
