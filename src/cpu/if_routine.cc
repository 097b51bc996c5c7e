#include "cpu/body.h"

namespace kaon::cpu {
namespace {

class IfRoutine final : public Routine {
 public:
  IfRoutine(const graph::op::If& op, const RoutineContext& context)
      : op_(op),
        step_(context.step),
        if_true_(op.branches[0], context.bodies[0]),
        if_false_(op.branches[1], context.bodies[1]) {}

  void run(const Block& block) const override {
    auto& state = state_of<State>(step_, block, *this);
    const bool condition = *block.rows_of<const std::uint8_t>(0).data != 0;
    Body::Run& branch = condition ? state.if_true : state.if_false;
    branch.enter(step_, block, 1 + (condition ? 0 : op_.branches[0].captures));
    StepResults results(op_.results, step_, block);
    branch.run(results);
  }

 private:
  struct State final : StepState {
    State(const IfRoutine& routine, const Frame& outer)
        : if_true(routine.if_true_, outer), if_false(routine.if_false_, outer) {}

    Body::Run if_true;
    Body::Run if_false;
  };

  const graph::op::If& op_;
  const plan::Step& step_;
  Body if_true_;
  Body if_false_;
};

}  // namespace

RoutinePointer make_routine(const graph::op::If& op, const RoutineContext& context) {
  return std::make_unique<IfRoutine>(op, context);
}

}  // namespace kaon::cpu
