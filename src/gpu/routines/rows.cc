// Operations that look along an axis, with a team of threads for each sequence.
#include <algorithm>
#include <bit>

#include "gpu/formula.h"
#include "gpu/source.h"

namespace kaon::gpu {
namespace {

constexpr int kThreads = 256;

// Small teams do the least work in all. Large ones are for sequences that are long, and too few to fill the
// GPU.
struct Teams {
  int small;
  int large;
  Register length;
  plan::Registers sequences;  // their number is the product
  std::int64_t enough_threads;

  bool needs_large(Sizes sizes) const {
    return sizes[length] >= 2 * large && sizes.product(sequences) * small < enough_threads;
  }
};

// `inner` is the axis of sequences that lie side by side, if there is one. `prepare` adds what `file` needs.
Routine in_teams(const RoutineContext& context, const std::string& name, std::string_view file,
                 const plan::Registers& inner, const std::function<void(Source&)>& prepare) {
  const bool along_rows = inner.empty() || context.constant(inner[0]) == 1;
  Teams teams{1, along_rows ? kThreads : 32, context.operand(0).shape[0], context.step.batch,
              context.traits().units * kThreads};
  teams.sequences.insert(teams.sequences.end(), inner.begin(), inner.end());
  const std::optional<std::int64_t> length = context.constant(teams.length);
  if (along_rows)
    teams.small =
        static_cast<int>(std::bit_floor(std::clamp<std::uint64_t>(length.value_or(INT32_MAX) / 4, 1, 32)));

  const auto compile = [&](int team) {
    Source source(context, name, kThreads);
    source.define("TEAM", team);
    source.define("ALONG_ROWS", along_rows);
    source.define_size("INNER", inner);
    source.add_shared(held_as(context.result().type), "partial", team > 1 ? kThreads : 1);
    source.read("x", 0);
    source.write_result();
    source.include("scalar.kernel");
    source.include("team.kernel");
    prepare(source);
    return source.finish(file);
  };
  const std::optional<Sizes> fixed = length ? context.fixed_sizes(teams.sequences) : std::nullopt;
  std::optional<Launcher> small, large;
  if (!fixed || !teams.needs_large(*fixed)) small = compile(teams.small);
  if (fixed ? !small : length.value_or(INT32_MAX) >= 2 * teams.large) large = compile(teams.large);
  return {[teams, small, large](const Frame& frame) {
    const bool is_large = teams.needs_large(frame.sizes);
    const int per_group = kThreads / (is_large ? teams.large : teams.small);
    (is_large ? *large : *small)(frame, divide_up(frame.sizes.product(teams.sequences), per_group));
  }};
}

void define_combination(Source& source, Combine combine, DataType type) {
  source.define("COMBINE(a, b)", print_combination(combine, type));
  source.define("IDENTITY", print_identity(combine, type));
}

}  // namespace

Routine make_routine(const graph::op::Reduce& op, const RoutineContext& context) {
  return in_teams(context, "reduce", "reduce.kernel", context.result().shape,
                  [&](Source& source) { define_combination(source, op.combine, context.result().type); });
}

Routine make_routine(const graph::op::Softmax& op, const RoutineContext& context) {
  return in_teams(context, "softmax", "softmax.kernel", {}, [&](Source& source) {
    source.define("ZERO_IF_MASKED", op.undefined_row != UndefinedRow::NaN);
    source.define("ZERO_IF_NAN", op.undefined_row == UndefinedRow::Zero);
    source.include("math.kernel");
  });
}

Routine make_routine(const graph::op::Normalize& op, const RoutineContext& context) {
  return in_teams(context, "normalize", "normalize.kernel", {}, [&](Source& source) {
    source.define("CENTERED", op.centered);
    source.define("RECTIFY", op.rectify);
    source.define("EPSILON", literal(op.epsilon));
    if (context.step.operands.size() == 2) return;
    source.read("scale", 1);
    source.read("shift", 2);
  });
}

Routine make_routine(const graph::op::Cumulate& op, const RoutineContext& context) {
  return in_teams(context, "cumulate", "cumulate.kernel", {context.result().shape[1]}, [&](Source& source) {
    source.define("COMPACTS", false);
    if (op.kind != Cumulation::LogSumExp) {
      define_combination(source, op.kind == Cumulation::Sum ? Combine::Sum : Combine::Product,
                         context.result().type);
      return;
    }
    source.include("math.kernel");
    source.define("COMBINE", "log_add_exp");
    source.define("IDENTITY", "NEGATIVE_INFINITY");
  });
}

Routine make_routine(const graph::op::Compact& /*op*/, const RoutineContext& context) {
  return in_teams(context, "compact", "cumulate.kernel", {}, [&](Source& source) {
    source.define("COMPACTS", true);
    define_combination(source, Combine::Sum, DataType::Int64);
  });
}

}  // namespace kaon::gpu
