#include <new>

#include "cpu/step_results.h"
#include "graph/host_operation.h"

namespace kaon::cpu {

RoutinePointer make_routine(const graph::op::Host& op, const RoutineContext& context) {
  return routine([&op, &step = context.step](const Block& block) {
    const std::size_t count = step.operands.size() - 1;
    auto* inputs = block.scratch_for<TensorView>(static_cast<std::int64_t>(count));
    for (std::size_t i = 0; i < count; ++i) new (inputs + i) TensorView(tensor_of(step, block, i));
    StepResults results(op.results, step, block);
    op.operation->run({inputs, count}, results);
    results.check_complete();
  });
}

}  // namespace kaon::cpu
