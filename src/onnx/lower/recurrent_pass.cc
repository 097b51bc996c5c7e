#include <algorithm>
#include <array>

#include "onnx/loop_builder.h"
#include "onnx/lower/common.h"
#include "onnx/lower/recurrent.h"

namespace kaon::onnx {
namespace {

using Cell = Recurrence::Cell;

// The attributes of the core Recurrent, if it can run the pass.
std::optional<Recurrence> as_recurrence(const RecurrentPass& pass) {
  if (pass.inputs->type != DataType::Float32 || !pass.weights->is_constant || pass.weights->shape[1] == 0 ||
      !pass.candidate_bias->is_constant || pass.peepholes != nullptr || pass.clip || pass.couples_gates) {
    return std::nullopt;
  }
  constexpr std::array<std::string_view, 4> kByKind = {"Sigmoid", "Tanh", "Relu", "HardSigmoid"};
  Recurrence recurrence = pass.recurrence;
  for (std::size_t i = 0; i < pass.activations.size(); ++i) {
    const auto& [name, parameters] = pass.activations[i];
    const auto* found = std::ranges::find(kByKind, name);
    if (found == kByKind.end()) return std::nullopt;
    recurrence.activations[i] = {static_cast<Recurrence::Activation::Kind>(found - kByKind.begin()),
                                 parameters.alpha.value_or(0.2F), parameters.beta.value_or(0.5F)};
  }
  return recurrence;
}

Values run_fused(Builder& b, const RecurrentPass& pass, const Recurrence& recurrence) {
  const Dim kept = recurrence.keeps_steps ? pass.inputs->shape[1] : 0;
  Values inputs{pass.inputs, swap_last_axes(b, stored(b, pass.weights)), stored(b, pass.candidate_bias),
                b.concat(pass.initial, 1)};
  if (pass.lengths != nullptr) inputs.push_back(pass.lengths);
  const Value all = b.emit(graph::op::Recurrent{recurrence}, std::move(inputs), DataType::Float32,
                           {pass.inputs->shape[0], kept + recurrence.state_count(), pass.weights->shape[1]});
  Values results;
  for (int state = 0; state < recurrence.state_count(); ++state)
    results.push_back(pick(b, all, 1, kept + state));
  if (recurrence.keeps_steps) results.push_back(b.slice(all, 1, 0, kept));
  return results;
}

// The equations of one step, in the body of a loop.
class Step {
 public:
  Step(graph::BodyBuilder& body, const RecurrentPass& pass, Value time)
      : body_(body), b_(body.builder()), pass_(pass), input_(b_.gather(body.capture(pass.inputs), time, 1)) {}

  Values next(const Values& states) const {
    switch (pass_.recurrence.cell) {
      case Cell::Simple: return {activate(0, sum(0, states[0]))};
      case Cell::Lstm: return lstm(states[0], states[1]);
      default: return {gru(states[0])};
    }
  }

 private:
  Formula part(Value gates, int axis, int gate) const {
    const Dim size = pass_.weights->shape[1];
    return {b_, b_.slice(gates, axis, size * gate, size)};
  }
  Formula product(int gate, Value state) const {
    return {b_, b_.matmul(state, swap_last_axes(b_, part(body_.capture(pass_.weights), 0, gate)))};
  }
  Formula sum(int gate, Value state) const { return part(input_, 1, gate) + Value(product(gate, state)); }

  Formula unclipped(std::size_t function, const Formula& x) const {
    return onnx::activate(pass_.activations[function].name, x, pass_.activations[function].parameters);
  }
  Formula activate(std::size_t function, const Formula& x) const {
    return unclipped(function, pass_.clip ? x.at_least(-*pass_.clip).at_most(*pass_.clip) : x);
  }

  Values lstm(Value hidden, Value cell) const {
    const auto open = [&](int gate, Value seen) {
      const Value peep =
          pass_.peepholes != nullptr ? part(body_.capture(pass_.peepholes), 0, gate) * seen : Value();
      return activate(0, sum(gate, hidden).plus_optional(peep));
    };
    const Formula input = open(0, cell);
    const Formula forget = pass_.couples_gates ? 1 - input : open(2, cell);
    const Formula next = forget * cell + input * activate(1, sum(3, hidden));
    return {open(1, next) * unclipped(2, next), next};
  }

  Value gru(Value hidden) const {
    const Formula update = activate(0, sum(0, hidden)), reset = activate(0, sum(1, hidden));
    const Formula candidate =
        pass_.recurrence.cell == Cell::Gru
            ? sum(2, reset * hidden)
            : part(input_, 1, 2) + reset * (product(2, hidden) + body_.capture(pass_.candidate_bias));
    return (1 - update) * activate(1, candidate) + update * hidden;
  }

  graph::BodyBuilder& body_;
  Builder& b_;
  const RecurrentPass& pass_;
  Value input_;
};

Values run_as_loop(Region& outer, const RecurrentPass& pass) {
  const Recurrence& recurrence = pass.recurrence;
  const Dim steps = pass.inputs->shape[1];
  const auto run_step = [&](Region& region, Value number, const Operands& carried) {
    Builder& b = region.builder();
    const Formula time(b, recurrence.reverse ? b.sub(b.size(steps - 1), number) : number);
    const auto while_running = [&](Value running, Value after) {
      if (pass.lengths == nullptr) return running;
      return b.select(time < b.unsqueeze(region.body().capture(pass.lengths), 1), running, after);
    };
    Values states;
    for (const Operand& state : carried) states.push_back(as_tensor(state).value);
    const Values next = Step(region.body(), pass, time).next(states);
    Iteration iteration;
    for (std::size_t i = 0; i < next.size(); ++i)
      iteration.carried.emplace_back(hold(b, while_running(next[i], states[i])));
    if (recurrence.keeps_steps) {
      iteration.appended = {hold(b, b.unsqueeze(while_running(next[0], b.scalar(0, next[0]->type)), 0))};
    }
    return iteration;
  };
  Builder& b = outer.builder();
  Operands initial;
  for (const Value state : pass.initial) initial.emplace_back(hold(b, state));
  Values results;
  for (const Operand& result : build_loop(outer, b.size(steps), nullptr, initial, run_step)) {
    results.push_back(as_tensor(result).value);
  }
  if (recurrence.keeps_steps) {
    results.back() = b.move_axis(recurrence.reverse ? reversed(b, results.back(), 0) : results.back(), 0, 1);
  }
  return results;
}

}  // namespace

Values run_pass(Region& region, const RecurrentPass& pass) {
  const std::optional<Recurrence> recurrence = as_recurrence(pass);
  return recurrence ? run_fused(region.builder(), pass, *recurrence) : run_as_loop(region, pass);
}

}  // namespace kaon::onnx
