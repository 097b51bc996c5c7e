#include <algorithm>
#include <limits>

#include "base/ticks.h"
#include "cpu/execution.h"
#include "kaon/profile_export.h"
#include "rewrite/rewrite.h"
#include "session/compile.h"
#include "session/model.h"
#include "session/outputs.h"

namespace kaon {
namespace {

// Ones, since products skip zeros.
Tensor ones(std::int64_t rows, std::int64_t columns) {
  Tensor tensor(DataType::Float32, {rows, columns});
  std::ranges::fill(tensor.mutable_values<float>(), 1.0F);
  return tensor;
}

// The quickest of `runs` runs of `formula` on a matrix.
template <class Formula>
double seconds_for(kernels::Isa isa, std::int64_t rows, std::int64_t columns, int runs,
                   const Formula& formula) {
  graph::Graph graph;
  graph::Builder builder(graph, make_evaluator(isa));
  graph.outputs = {formula(builder, builder.parameter("x", DataType::Float32, {rows, columns}))};
  const cpu::Executable executable(plan::make_plan(rewrite::optimize(graph, builder.evaluator())), isa);
  MemoryAccount account;
  cpu::Execution execution(executable, account);
  const Tensor x = ones(rows, columns);
  const TensorView* input = &x;
  ReusedOutputs outputs(1);
  Ticks least = std::numeric_limits<Ticks>::max();
  for (int run = 0; run < runs; ++run) {
    const Ticks start = read_ticks();
    execution.run({&input, 1}, outputs);
    least = std::min(least, read_ticks() - start);
  }
  return static_cast<double>(least) * seconds_per_tick();
}

double bytes_per_second(kernels::Isa isa, std::int64_t bytes, int runs) {
  constexpr std::int64_t kColumns = 1000;
  const auto negate = [](graph::Builder& b, graph::Value x) { return b.apply(ScalarOp::Neg, {x}); };
  const std::int64_t rows = bytes / (2 * kColumns * std::int64_t{sizeof(float)});
  return static_cast<double>(bytes) / seconds_for(isa, rows, kColumns, runs, negate);
}

}  // namespace

Roofs measure_roofs(std::string_view isa) {
  SessionOptions options;
  options.isa = isa;
  const kernels::Isa chosen = check_options(options);
  constexpr std::int64_t kSide = 192;
  const auto multiply = [](graph::Builder& b, graph::Value x) {
    return b.matmul(x, b.constant(ones(kSide, kSide)));
  };
  return {2.0 * kSide * kSide * kSide / seconds_for(chosen, kSide, kSide, 30, multiply),
          bytes_per_second(chosen, 512'000, 100), bytes_per_second(chosen, 128'000'000, 4)};
}

}  // namespace kaon
