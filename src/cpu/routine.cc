#include "cpu/routine.h"

#include "base/fail.h"

namespace kaon::cpu {

RoutinePointer routine_for(const RoutineContext& context) {
  return std::visit(
      [&](const auto& op) -> RoutinePointer {
        if constexpr (requires { make_routine(op, context); }) {
          return make_routine(op, context);
        } else {
          unsupported("the CPU has no routine for ", graph::name_of(context.step.op));
        }
      },
      context.step.op);
}

}  // namespace kaon::cpu
