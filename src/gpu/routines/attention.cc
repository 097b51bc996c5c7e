#include <algorithm>

#include "gpu/formula.h"
#include "gpu/self_check.h"
#include "gpu/source.h"

namespace kaon::gpu {
namespace {

constexpr std::size_t kFirstExtra = 3;  // after queries, keys and values
constexpr int kThreads = 128;
// The longest query that a thread, or a warp, keeps in registers.
constexpr std::int64_t kLongestKey = 128;

struct Variant {
  Launcher launch;
  std::int64_t query_tile;
  std::int64_t value_tile;
};

class Compiler {
 public:
  Compiler(const graph::op::Attention& op, const RoutineContext& context)
      : op_(op),
        context_(context),
        key_size_(context.constant(context.operand(1).shape[1]).value_or(INT32_MAX)),
        value_size_(context.constant(context.operand(2).shape[1]).value_or(16)) {}

  // From the one with the most queries in a group to the one with the fewest.
  std::vector<Variant> compile() const {
    const bool fits = key_size_ > 0 && key_size_ <= kLongestKey;
    const MatrixUnits* units = fits ? matrix_units_for(context_) : nullptr;
    if (units == nullptr) return {in_float32(1), in_float32(8)};
    if (!units->has_known_layout) return {cooperative(*units)};
    if (key_size_ > 32 || value_size_ > 32 || !op_.adjust.empty()) return {in_registers(1)};
    return {in_registers(2), in_registers(1)};
  }

 private:
  // Columns of the values past a tile's are another group's, which works out the same scores again.
  std::int64_t value_tile(std::int64_t unit, std::int64_t most) const {
    const std::int64_t size = std::max<std::int64_t>(value_size_, 1);
    return unit * divide_up(divide_up(size, divide_up(size, most)), unit);
  }

  Variant in_float32(int parts) const {
    const std::int64_t key_chunks = key_size_ <= kLongestKey ? divide_up(key_size_, 4) : 0;
    const std::int64_t values = value_tile(4, key_chunks > 16 ? 32 : 64), width = 4 * key_chunks + values;
    const std::int64_t own = parts == 1 && width <= 64 ? 2 : 1, keys = width <= 64 ? 64 : 32;
    Source source(context_, "attention", kThreads);
    source.define("PARTS", parts);
    source.define("OWN", own);
    source.define("KEY_BLOCK", width <= 32 ? 8 : 4);
    source.add_shared("vec4", "keys", keys * key_chunks);
    source.add_shared("vec4", "values", keys * values / 4);
    if (parts > 1) source.add_shared("vec4", "partial", kThreads);
    return finish(source, "attention.kernel", kThreads / parts * own, keys, key_chunks, values);
  }

  Variant in_registers(int bands) const {
    const std::int64_t key_chunks = 2 * divide_up(key_size_, 16), values = value_tile(16, kLongestKey);
    const std::int64_t keys = 8 * key_chunks + values <= 128 ? 64 : 32;
    Source source(context_, "attention", kThreads);
    source.use_matrix_units();
    // A scale that is not positive would turn the highest product into the lowest score.
    source.define("ADJUSTS", !op_.adjust.empty() || !(op_.scale > 0));
    if (key_chunks == 2 && values == 16 && op_.adjust.empty()) source.expect_resident(3);
    source.add_shared("uvec4", "tiles", 2 * keys * (key_chunks + values / 8 + 2));
    return finish(source, "attention_mma.kernel", kThreads / 2 * bands, keys, key_chunks, values);
  }

  Variant cooperative(const MatrixUnits& units) const {
    constexpr std::int64_t kQueries = 64, kKeys = 32;
    const std::int64_t key_chunks = 2 * divide_up(key_size_, 16),
                       values = value_tile(16, key_chunks > 8 ? 32 : 64);
    const std::int64_t queries =
        std::max<std::int64_t>(key_chunks > 8 ? kQueries / 2 : kQueries, units.lanes);
    Source source(context_, "attention", static_cast<int>(queries));
    source.use_matrix_units();
    source.add_shared("uvec4", "queries", queries * (key_chunks + 1));
    source.add_shared("uvec4", "keys", kKeys * (key_chunks + 1));
    source.add_shared("uvec4", "values", kKeys * (values / 8 + 1));
    source.add_shared("uvec4", "weights", queries * (kKeys / 8 + 1));
    source.add_shared("vec4", "sums", queries * (kKeys / 4 + 1));
    return finish(source, "attention_cooperative.kernel", queries, kKeys, key_chunks, values);
  }

  Variant finish(Source& source, std::string_view file, std::int64_t queries, std::int64_t keys,
                 std::int64_t key_chunks, std::int64_t values) const {
    source.define("QUERY_TILE", queries);
    source.define("KEY_TILE", keys);
    source.define("KEY_CHUNKS", key_chunks);
    source.define("VALUE_TILE", values);
    source.define_size("QUERIES", context_.rows_sharing({1, 2}));
    source.define("SCALE", literal(op_.scale));
    source.define("ZERO_IF_MASKED", op_.undefined_row != UndefinedRow::NaN);
    source.define("ZERO_IF_NAN", op_.undefined_row == UndefinedRow::Zero);
    std::size_t operand = 0;
    for (const char* name : {"q", "k", "v"}) {
      source.read(name, operand);
      source.fetch_chunks(name, operand++);
    }
    source.write_result();
    source.include("scalar.kernel");
    add_adjustment(source);
    source.include("attention_common.kernel");
    return {source.finish(file), queries, values};
  }

  void add_adjustment(Source& source) const {
    if (op_.adjust.empty()) {
      source.define("adjusted(score, row, key)", "(score)");
      return;
    }
    std::vector<std::string> operands{"score"};
    for (std::size_t i = kFirstExtra; i + 1 < context_.step.operands.size(); ++i) {
      source.read(text("extra", i), i);
      operands.push_back(text("extra", i, "_load(extra", i, "_row(row) + key * EXTRA", i, "_STRIDE0)"));
    }
    source.add_formula("float adjusted(float score, int row, int key)", op_.adjust, operands);
  }

  const graph::op::Attention& op_;
  const RoutineContext& context_;
  std::int64_t key_size_;
  std::int64_t value_size_;
};

}  // namespace

Routine make_routine(const graph::op::Attention& op, const RoutineContext& context) {
  return {[variants = Compiler(op, context).compile(), rows = context.step.batch,
           sharing = context.rows_sharing({1, 2}), width = context.result().shape[0],
           units = context.traits().units](const Frame& frame) {
    const std::int64_t queries = frame.sizes.product(sharing), heads = frame.sizes.product(rows) / queries;
    const auto groups = [&](const Variant& variant) {
      return heads * divide_up(queries, variant.query_tile) *
             divide_up(frame.sizes[width], variant.value_tile);
    };
    // Large tiles read the keys less often, but must be mostly full, and many enough to occupy the GPU.
    const Variant& large = variants.front();
    const Variant& chosen =
        groups(large) >= units && 2 * queries > large.query_tile ? large : variants.back();
    chosen.launch(frame, groups(chosen));
  }};
}

}  // namespace kaon::gpu
