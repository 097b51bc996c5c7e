// The body of an If or a Loop, on the CPU: a plan like any other, with an execution in each context.
#pragma once

#include <memory>
#include <vector>

#include "cpu/execution.h"
#include "cpu/step_results.h"

namespace kaon::cpu {

class Body {
 public:
  class Run {
   public:
    Run(const Body& body, const Threads& threads);

    // Takes the outer sizes, and the captured values, which start at operand `first_capture` of the step.
    void enter(const plan::Step& step, const Block& block, std::size_t first_capture);
    TensorView& argument(std::size_t index) { return inputs_[index]; }
    void run(OutputAllocator& outputs);
    std::size_t scratch_bytes() const { return execution_.scratch_bytes(); }

   private:
    const Body& body_;
    Execution execution_;
    std::vector<TensorView> inputs_;
    std::vector<const TensorView*> addresses_;
  };

  Body(graph::op::Body source, const plan::Plan& plan, kernels::Isa isa)
      : source_(std::move(source)), executable_(plan, isa) {}

  // Throws what the body would throw whenever it ran, if anything.
  void check() const {
    if (source_.failure) throw Error(*source_.failure);
  }

 private:
  graph::op::Body source_;
  Executable executable_;
};

// This context's state for a step that has results of its own. It is made on first use.
template <class State, class Owner>
State& state_of(const plan::Step& step, const Block& block, const Owner& routine) {
  std::unique_ptr<StepState>& state = block.frame.states[step.result_spaces.front()];
  if (!state) state = std::make_unique<State>(routine, *block.frame.threads);
  return static_cast<State&>(*state);
}

}  // namespace kaon::cpu
