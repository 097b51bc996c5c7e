#include "gpu/routines/chain.h"

#include "gpu/source.h"

namespace kaon::gpu {
namespace {

// Two groups of six warps leave each thread 168 registers, for 64 sums, their 32 operands and the next
// weights.
constexpr int kThreads = 192;
constexpr int kRows = kThreads / 2;

std::int64_t width_of(const plan::Step& layer) { return layer.weights[0].shape[1]; }
bool rectifies(const plan::Step& layer) { return std::get<graph::op::Dense>(layer.op).rectify; }

}  // namespace

Routine make_chain(const RoutineContext& context) {
  const std::span<const plan::Step> earlier = context.earlier_layers;
  WeightStore& store = context.loader.weights();
  const auto packed = [&](const plan::Step& layer) {
    return store.matrix(layer.weights[0], {DataType::Float16, 8});
  };
  context.loader.placement.on_matrix_units += earlier.size() + 1;

  Source source(context, "chain", kThreads);
  source.use_matrix_units();
  source.expect_resident(2);
  source.add_shared("uvec4", "tiles", kWidestInChain * (kWidestInChain / 8 + 4));
  source.define("FIRST_N", width_of(earlier[0]));
  source.define_address("FIRST_WEIGHTS", packed(earlier[0]));
  std::string calls = "totals";
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    const plan::Step &before = earlier[i], &layer = i + 1 < earlier.size() ? earlier[i + 1] : context.step;
    source.define_unit(text("UNIT", i), before.weights[0]);
    source.define_address(text("BIAS", i), store.vector(before.weights[1]));
    source.define_address(text("WEIGHTS", i), packed(layer));
    calls = text("next_layer<", divide_up(width_of(layer), 32), ">(", calls, ", UNIT", i, ", BIAS", i, ", ",
                 rectifies(before), ", ", width_of(before), ", WEIGHTS", i, ", ", width_of(layer), ')');
  }
  source.define("LATER_LAYERS(totals)", calls);

  // The last layer ends as any product does.
  source.define("M", "ROWS");
  source.define("N", width_of(context.step));
  source.define("WEIGHTS", text("WEIGHTS", earlier.size() - 1));
  source.define_unit("UNIT", context.step.weights[0]);
  source.define_address("BIAS", store.vector(context.step.weights[1]));
  source.define("RECTIFY", rectifies(context.step));
  if (context.step.operands.size() > 2) source.read("addend", 1);
  source.read_chunks("a", earlier[0], 0);
  source.write_result();
  source.include("sums.kernel");
  source.include("product_sides.kernel");
  return {[launch = source.finish("product_chain.kernel"), rows = context.step.batch](const Frame& frame) {
    launch(frame, divide_up(frame.sizes.product(rows), kRows));
  }};
}

}  // namespace kaon::gpu
