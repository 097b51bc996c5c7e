// Operations with a thread for each element of the result, or for a few.
#include "gpu/routines/elements.h"

#include "gpu/formula.h"

namespace kaon::gpu {
namespace {

Routine from_element(const RoutineContext& context, Source& source, const std::string& value) {
  source.write_result();
  source.append(text("INLINE Y_TYPE element(int row, int column) { return Y_TYPE(", value, "); }\n"));
  return each_element(context, source, false);
}

Routine gather(const RoutineContext& context, bool rectify) {
  Source source(context, "gather", kElementThreads);
  source.check_indices();
  source.read("table", 0);
  source.read("indices", 1);
  if (context.step.operands.size() > 3) source.read("addend", 2);
  source.define("RECTIFY", rectify);
  source.write_result();
  source.include("gather.kernel");
  return each_element(context, source, true);
}

}  // namespace

Routine each_element(const RoutineContext& context, Source& source, bool is_light) {
  plan::Registers factors = context.step.batch;
  factors.push_back(context.result().shape[0]);
  const std::optional<Sizes> fixed = context.fixed_sizes(factors);
  const bool is_small = fixed && fixed->product(factors) <= context.traits().units * kElementThreads;
  const int per_thread = is_light && !is_small ? 4 : 1;
  source.define("PER_THREAD", per_thread);
  return {[launch = source.finish("elements.kernel"), factors, per_thread](const Frame& frame) {
    launch(frame, divide_up(frame.sizes.product(factors), kElementThreads * per_thread));
  }};
}

Routine make_routine(const graph::op::Map& /*op*/, const RoutineContext& context) {
  Source source(context, "map", kElementThreads);
  source.write_result();
  source.add_map("Y_TYPE element(int row, int column)", context.step, "x");
  return each_element(context, source, true);
}

Routine make_routine(const graph::op::Sizes& /*op*/, const RoutineContext& context) {
  Source source(context, "sizes", kElementThreads);
  std::string choice;
  int column = 0;
  for (const Register size : context.step.sizes)
    choice += text("column == ", column++, " ? ", source.wide_size(size), " : ");
  return from_element(context, source, choice + "i64(0)");
}

Routine make_routine(const graph::op::Iota& /*op*/, const RoutineContext& context) {
  Source source(context, "iota", kElementThreads);
  return from_element(context, source, "column");
}

// A bad index becomes 0, since later kernels run before the host hears of it.
Routine make_routine(const graph::op::WrapIndex& /*op*/, const RoutineContext& context) {
  Source source(context, "wrap_index", kElementThreads);
  source.check_indices();
  source.read("x", 0);
  source.include("scalar.kernel");
  return from_element(context, source,
                      text("scalar_max(checked_position(x_load(x_row(row)), ",
                           source.wide_size(context.step.sizes[0]), "), i64(0))"));
}

Routine make_routine(const graph::op::Gather& /*op*/, const RoutineContext& context) {
  return gather(context, false);
}

Routine make_routine(const graph::op::GatherAdd& op, const RoutineContext& context) {
  return gather(context, op.rectify);
}

Routine make_routine(const graph::op::Pool& op, const RoutineContext& context) {
  Source source(context, "pool", kElementThreads);
  source.define("COMBINE(a, b)", print_combination(op.combine, DataType::Float32));
  source.define("IDENTITY", print_identity(op.combine, DataType::Float32));
  source.define_window();
  source.read("a", 0);
  source.write_result();
  source.include("scalar.kernel");
  source.include("pool.kernel");
  return each_element(context, source, false);
}

}  // namespace kaon::gpu
