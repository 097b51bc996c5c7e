// The body of an If or a Loop, on the CPU: a program like any other, with a run in each context.
#pragma once

#include <memory>
#include <vector>

#include "cpu/program.h"
#include "cpu/step_results.h"

namespace kaon::cpu {

class Body {
 public:
  class Run {
   public:
    Run(const Body& body, const Frame& outer);

    // Takes the outer sizes, and the captured values, which start at operand `first_capture` of the step.
    void enter(const plan::Step& step, const Block& block, std::size_t first_capture);
    TensorView& argument(std::size_t index) { return inputs_[index]; }
    void run(OutputAllocator& outputs);

   private:
    const Body& body_;
    std::unique_ptr<ProgramRun> run_;
    std::vector<TensorView> inputs_;
    std::vector<const TensorView*> addresses_;
  };

  Body(graph::op::Body source, std::shared_ptr<const Program> program)
      : source_(std::move(source)), program_(std::move(program)) {}

  // Throws what the body would throw whenever it ran, if anything.
  void check() const {
    if (source_.failure) throw Error(*source_.failure);
  }

 private:
  graph::op::Body source_;
  std::shared_ptr<const Program> program_;
};

// This context's state for a step that has results of its own. It is made on first use.
template <class State, class Owner>
State& state_of(const plan::Step& step, const Block& block, const Owner& routine) {
  std::unique_ptr<StepState>& state = block.frame.states[step.result_spaces.front()];
  if (!state) state = std::make_unique<State>(routine, block.frame);
  return static_cast<State&>(*state);
}

}  // namespace kaon::cpu
