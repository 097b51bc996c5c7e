#include <algorithm>

#include "gpu/formula.h"
#include "gpu/source.h"

namespace kaon::gpu {
namespace {

std::string print_activation(const Recurrence::Activation& activation) {
  using Kind = Recurrence::Activation::Kind;
  if (activation.kind == Kind::Sigmoid) return "scalar_sigmoid(x)";
  if (activation.kind == Kind::Tanh) return "scalar_tanh(x)";
  if (activation.kind == Kind::Relu) return "rectified(x)";
  return text("hard_sigmoid(x, ", literal(activation.alpha), ", ", literal(activation.beta), ')');
}

}  // namespace

Routine make_routine(const graph::op::Recurrent& op, const RoutineContext& context) {
  const Recurrence& recurrence = op.recurrence;
  const std::int64_t hidden = context.step.weights[0].shape[0], columns = recurrence.gate_count() * hidden;
  Source source(context, "recurrent",
                static_cast<int>(std::clamp<std::int64_t>(32 * divide_up(columns, 32), 32, 256)));
  source.define("HIDDEN", hidden);
  source.define("GATES", recurrence.gate_count());
  source.define("IS_GRU", recurrence.cell == Recurrence::Cell::Gru);
  source.define("REVERSE", recurrence.reverse);
  source.define("KEEPS_STEPS", recurrence.keeps_steps);
  for (std::size_t i = 0; i < recurrence.activations.size(); ++i) {
    source.define(text("ACTIVATE", i, "(x)"), print_activation(recurrence.activations[i]));
  }
  source.define_address("WEIGHTS", context.loader.weights().matrix(context.step.weights[0], {}));
  source.define_address("BIAS", context.loader.weights().vector(context.step.weights[1]));
  source.add_shared("float", "hidden", hidden);
  source.add_shared("float", "second", hidden);
  source.add_shared("float", "gates", columns);
  source.read("x", 0);
  source.read("initial", 1);
  if (context.step.operands.size() > 3) source.read("lengths", 2);
  source.write_result();
  source.include("scalar.kernel");
  source.include("math.kernel");
  return {[launch = source.finish("recurrent.kernel"), batch = context.step.batch](const Frame& frame) {
    launch(frame, frame.sizes.product(batch));
  }};
}

}  // namespace kaon::gpu
