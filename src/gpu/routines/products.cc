// Matrix products and convolutions, which are all one kernel with different ways to fetch its sides.
#include "gpu/routines/chain.h"
#include "gpu/routines/elements.h"
#include "gpu/routines/tiling.h"
#include "gpu/self_check.h"
#include "gpu/support.h"

namespace kaon::gpu {
namespace {

// A launch has `groups` products for each m of the step's rows.
struct Extent {
  plan::Registers rows;
  plan::Registers m;
  Register all_columns;
  std::int64_t groups;

  std::int64_t products(Sizes sizes) const { return groups * sizes.product(rows) / sizes.product(m); }
  std::int64_t n(Sizes sizes) const { return sizes[all_columns] / groups; }
  std::size_t best(const std::vector<Tiling>& tilings, const Traits& traits, Sizes sizes) const {
    return best_tiling(tilings, traits, products(sizes), sizes.product(m), n(sizes));
  }
};

// The elements in 16 bytes of a tile.
std::int64_t chunk_of(const MatrixUnits* units) { return units == nullptr ? 4 : 8; }

void define_tiling(Source& source, const Tiling& tiling, const MatrixUnits* units) {
  source.define("TILE_ROWS", tiling.rows);
  source.define("TILE_COLUMNS", tiling.columns);
  source.define("PART_ROWS", tiling.part_rows);
  source.define("PART_COLUMNS", tiling.part_columns);
  source.define("STEP_CHUNKS", tiling.step_chunks);
  source.define("SLICES", tiling.slices);
  source.expect_resident(tiling.resident_groups);
  source.add_shared("uvec4", "tiles", tiling.shared_chunks());
  if (units == nullptr) return;
  source.use_matrix_units();
  if (units->has_known_layout) return;
  source.add_shared("vec4", "staging", tiling.threads / units->lanes * units->fragment * units->fragment / 4);
}

// Compiles each tiling that some event could choose. `prepare` adds sums.kernel, and the right side.
Routine tiled(const RoutineContext& context, const Extent& extent, const MatrixUnits* units,
              std::optional<std::int64_t> depth_chunks, const std::function<void(Source&)>& prepare) {
  const std::optional<Sizes> fixed_width = context.fixed_sizes({extent.all_columns});
  std::vector<Tiling> tilings =
      tilings_for(context.traits(), units, fixed_width ? std::optional(extent.n(*fixed_width)) : std::nullopt,
                  depth_chunks);
  if (const std::optional<Sizes> fixed = context.fixed_sizes(extent.rows); fixed && fixed_width) {
    tilings = {tilings[extent.best(tilings, context.traits(), *fixed)]};
  }
  const plan::Operand& left = context.operand(0);
  std::vector<Launcher> launchers;
  for (const Tiling& tiling : tilings) {
    Source source(context, "product", tiling.threads);
    define_tiling(source, tiling, units);
    source.define_size("M", extent.m);
    source.define("N", text("(Y_SIZE0 / ", extent.groups, ')'));
    source.define("LEFT_ALONG_DEPTH", context.constant(left.strides.back()) == 1 ||
                                          context.constant(left.batch_strides.back()) != 1);
    source.read("a", 0);
    source.write_result();
    prepare(source);
    source.fetch_chunks("a", 0);
    source.include("product_sides.kernel");
    source.include(units == nullptr ? "product_fma.kernel" : "product_fragments.kernel");
    launchers.push_back(source.finish("product.kernel"));
  }
  return {[extent, tilings, launchers, &traits = context.traits()](const Frame& frame) {
    const Sizes sizes = frame.sizes;
    const std::size_t best = extent.best(tilings, traits, sizes);
    launchers[best](frame,
                    tilings[best].groups(extent.products(sizes), sizes.product(extent.m), extent.n(sizes)));
  }};
}

void include_sums(Source& source, bool rectify) {
  source.define("RECTIFY", rectify);
  source.include("chunk.kernel");
  source.include("sums.kernel");
}

// A Dense, a Conv or an IntegerProduct. `add_operands` adds those that sums.kernel finishes a sum with.
Routine weighted(const RoutineContext& context, std::int64_t groups, bool rectify,
                 const std::function<void(Source&)>& add_operands) {
  constexpr std::int64_t kNarrowGroup = 4;
  const std::vector<plan::Weights>& weights = context.step.weights;
  const std::vector<std::int64_t>& shape = weights[0].shape;
  const plan::Weights* zeros = weights.size() > 2 ? &weights[1] : nullptr;
  const std::int64_t channels = shape[shape.size() - 2], n = shape.back() / groups;
  WeightStore& store = context.loader.weights();
  WeightStore::Layout layout{zeros == nullptr ? DataType::Float32 : DataType::Int16};
  const auto prepare = [&](Source& source) {
    source.define_address("WEIGHTS", store.matrix(weights[0], layout, zeros));
    source.define_address("BIAS", store.vector(weights.back()));
    if (layout.type == DataType::Float16) source.define_unit("UNIT", weights[0]);
    source.define("RIGHT_ALONG_DEPTH", true);
    if (!context.step.sizes.empty()) {
      source.define("CHANNELS", channels);
      source.define_window();
    }
    add_operands(source);
    include_sums(source, rectify);
  };
  if (groups > 1 && n <= kNarrowGroup) {
    Source source(context, "narrow_convolution", kElementThreads);
    source.define("N", n);
    source.read("a", 0);
    source.write_result();
    prepare(source);
    source.include("narrow_convolution.kernel");
    return each_element(context, source, false);
  }
  const MatrixUnits* units = matrix_units_for(context);
  if (units != nullptr) layout.type = DataType::Float16;
  layout.chunk = chunk_of(units);
  const std::int64_t taps = shape.size() > 2 ? shape[0] : 1;
  return tiled(context, {context.step.batch, context.step.batch, context.result().shape[0], groups}, units,
               taps * divide_up(channels, layout.chunk), prepare);
}

Routine with_addend(const RoutineContext& context, std::int64_t groups, bool rectify) {
  return weighted(context, groups, rectify, [&](Source& source) {
    if (context.step.operands.size() > 2) source.read("addend", 1);
  });
}

}  // namespace

Routine make_routine(const graph::op::Dense& op, const RoutineContext& context) {
  return context.earlier_layers.empty() ? with_addend(context, 1, op.rectify) : make_chain(context);
}

Routine make_routine(const graph::op::Conv& op, const RoutineContext& context) {
  return with_addend(context, op.groups, op.rectify);
}

Routine make_routine(const graph::op::IntegerProduct& op, const RoutineContext& context) {
  return weighted(context, op.groups, op.rectify, [&](Source& source) {
    const DataType type = context.result().type;
    source.read("zero", 1);
    if (type == DataType::Int32) return;
    source.read("scale", 2);
    source.read("shift", 3);
    if (size_of(type) > 1) return;
    source.define("LOWEST_CODE", type == DataType::Int8 ? INT8_MIN : 0);
    source.define("RESULT_ZERO", op.result_zero);
  });
}

Routine make_routine(const graph::op::MatMul& /*op*/, const RoutineContext& context) {
  constexpr std::int64_t kTooFewForATile = 64, kShortDepth = 256;
  const plan::Operand& right = context.operand(1);
  const Extent extent{context.step.batch, context.rows_sharing({1}), right.shape[1], 1};
  plan::Registers area = extent.m;
  area.push_back(extent.all_columns);
  const std::optional<Sizes> fixed = context.fixed_sizes(area);
  const std::optional<std::int64_t> depth = context.constant(right.shape[0]);
  const bool is_tiny =
      fixed && fixed->product(area) <= kTooFewForATile && depth.value_or(INT32_MAX) <= kShortDepth;
  if (factor_count(demand_of(context.step)) == 0 || is_tiny) {
    Source source(context, "plain_product", kElementThreads);
    source.read("a", 0);
    source.read("b", 1);
    source.write_result();
    source.include("scalar.kernel");
    source.include("plain_product.kernel");
    return each_element(context, source, false);
  }
  const MatrixUnits* units = matrix_units_for(context);
  const auto chunks = depth ? std::optional(divide_up(*depth, chunk_of(units))) : std::nullopt;
  return tiled(context, extent, units, chunks, [&](Source& source) {
    source.define("RIGHT_ALONG_DEPTH", context.constant(right.strides[0]) == 1);
    source.read("b", 1);
    source.fetch_chunks("b", 1);
    include_sums(source, false);
  });
}

}  // namespace kaon::gpu
