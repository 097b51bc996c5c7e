// Operations that carry values between the shape program's registers and tensors.
#include <algorithm>

#include "cpu/routine.h"

namespace kaon::cpu {

RoutinePointer make_routine(const graph::op::Sizes& /*op*/, const RoutineContext& context) {
  return visit_type(context.result().type, [&]<class T>(T) {
    using Element = std::conditional_t<std::is_arithmetic_v<T>, T, std::int16_t>;
    return routine([sizes = context.step.sizes](const Block& block) {
      std::ranges::transform(sizes, block.rows_of<Element>(0).data,
                             [&](Register size) { return static_cast<Element>(block.size(size)); });
    });
  });
}

RoutinePointer make_routine(const graph::op::Bind& op, const RoutineContext& context) {
  return routine([op, count = context.operand(0).shape[0]](const Block& block) {
    std::copy_n(block.rows_of<const std::int64_t>(0).data, block.size(count),
                block.registers + op.first_symbol);
  });
}

}  // namespace kaon::cpu
