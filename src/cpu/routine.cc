#include "cpu/routine.h"

#include "base/fail.h"
#include "plan/empty_work.h"

namespace kaon::cpu {

RoutinePointer routine_for(const RoutineContext& context) {
  RoutinePointer work = std::visit(
      [&](const auto& op) -> RoutinePointer {
        if constexpr (requires { make_routine(op, context); }) {
          return make_routine(op, context);
        } else {
          unsupported("the CPU has no routine for ", graph::name_of(context.step.op));
        }
      },
      context.step.op);
  plan::Registers sizes = plan::sizes_that_may_idle(context.step, context.program);
  if (sizes.empty()) return work;
  return routine([work = std::move(work), sizes = std::move(sizes)](const Block& block) {
    for (const Register size : sizes) {
      if (block.size(size) == 0) return;
    }
    work->run(block);
  });
}

}  // namespace kaon::cpu
