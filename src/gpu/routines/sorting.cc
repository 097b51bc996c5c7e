// TopK, and a Scatter, which first sorts its updates by their targets.
#include <algorithm>
#include <bit>

#include "gpu/formula.h"
#include "gpu/source.h"

namespace kaon::gpu {
namespace {

constexpr int kThreads = 256;
constexpr std::int64_t kWays = 8;

// The passes of sort.kernel. They go back and forth between the two halves of the temporary memory.
class Sorter {
 public:
  // Each of these is a product of sizes.
  struct Extent {
    plan::Registers rows;
    plan::Registers length;
    plan::Registers keep;
  };

  // `prepare` adds key_at.
  Sorter(const RoutineContext& context, Extent extent, bool has_wide_keys,
         const std::function<void(Source&)>& prepare)
      : extent_(std::move(extent)), entry_bytes_(has_wide_keys ? 16 : 8) {
    const std::optional<Sizes> fixed = context.fixed_sizes(extent_.length);
    const std::int64_t length = fixed ? fixed->product(extent_.length) : INT32_MAX;
    first_span_ = static_cast<std::int64_t>(std::bit_ceil(std::clamp<std::uint64_t>(length, 1, kThreads)));
    for (const bool merges : {false, true}) {
      if (merges && length <= first_span_) break;
      Source source(context, merges ? "merge" : "sort", kThreads);
      source.define("KEY", has_wide_keys ? "u64" : "uint");
      source.define("ENTRY_BYTES", entry_bytes_);
      source.define_size("SORTED_ROWS", extent_.rows);
      source.define_size("LENGTH", extent_.length);
      source.define_size("KEEP", extent_.keep);
      source.define_given("TARGET", "u64");
      if (merges) {
        source.define("WAYS", kWays);
        source.define_given("SOURCE", "u64");
        for (const char* name : {"SPAN", "MERGED_SPAN", "FIRST_STRIDE"}) source.define_given(name, "int");
      } else {
        source.define("SPAN", first_span_);
        source.add_shared(has_wide_keys ? "u64" : "uint", "keys", kThreads);
      }
      prepare(source);
      passes_.push_back(source.finish("sort.kernel"));
    }
  }

  std::size_t temporary_bytes(Sizes sizes) const { return 2 * half_bytes(sizes); }

  // Returns where the sorted entries are.
  Address sort(const Frame& frame) const {
    const std::int64_t length = frame.sizes.product(extent_.length), rows = frame.sizes.product(extent_.rows);
    auto sorted = static_cast<std::int64_t>(frame.temporary);
    std::int64_t spare = sorted + static_cast<std::int64_t>(half_bytes(frame.sizes));
    passes_[0](frame, divide_up(rows * divide_up(length, first_span_), kThreads / first_span_), {sorted});
    for (std::int64_t span = first_span_; span < length; span *= kWays) {
      const auto stride = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(kept(frame.sizes, span)));
      passes_[1](frame, divide_up(entries(frame.sizes, span), kThreads),
                 {spare, sorted, span, std::min(span * kWays, length), stride});
      std::swap(sorted, spare);
    }
    return sorted;
  }

 private:
  std::int64_t kept(Sizes sizes, std::int64_t span) const {
    return std::min({span, sizes.product(extent_.keep), sizes.product(extent_.length)});
  }
  std::int64_t entries(Sizes sizes, std::int64_t span) const {
    return sizes.product(extent_.rows) * divide_up(sizes.product(extent_.length), span) * kept(sizes, span);
  }
  std::size_t half_bytes(Sizes sizes) const {
    const std::int64_t length = sizes.product(extent_.length);
    std::int64_t most = entries(sizes, first_span_);
    for (std::int64_t span = first_span_; span < length; span *= kWays)
      most = std::max(most, entries(sizes, span * kWays));
    if (std::max(most, length) >= 1 << 30) unsupported("sorting 2^30 elements or more on a GPU");
    return aligned(most * entry_bytes_);
  }

  Extent extent_;
  std::int64_t entry_bytes_;
  std::int64_t first_span_;
  std::vector<Launcher> passes_;
};

}  // namespace

Routine make_routine(const graph::op::TopK& op, const RoutineContext& context) {
  const plan::Operand& x = context.operand(0);
  const Sorter sorter(context, {context.step.batch, x.shape, context.result().shape}, size_of(x.type) == 8,
                      [&](Source& source) {
                        source.define("POSITIONS_ARE_RESULT", 1);
                        source.define("LARGEST", op.largest);
                        source.read("x", 0);
                        source.write_result();
                        source.include("top_k.kernel");
                      });
  return {[sorter](const Frame& frame) { sorter.sort(frame); },
          [sorter](Sizes sizes) { return sorter.temporary_bytes(sizes); }};
}

Routine make_routine(const graph::op::Scatter& op, const RoutineContext& context) {
  const plan::Operand& table = context.result();
  const plan::Registers& updates = context.step.batch;
  const Sorter sorter(context, {{}, updates, updates}, false, [&](Source& source) {
    source.check_indices();
    source.read("indices", 0);
    source.append(text("INLINE uint key_at(int row, int position) { return uint(checked_position(",
                       "indices_load(indices_row(position)), ", source.wide_size(table.shape[0]), ")); }\n"));
  });
  Source source(context, "scatter", kThreads);
  source.define_given("SORTED", "u64");
  source.define("COMBINE(a, b)", print_combination(op.combine, table.type));
  source.read("updates", 1);
  source.read("data", 2);
  source.write_result();
  source.include("scalar.kernel");
  return {
      [sorter, apply = source.finish("scatter.kernel"), updates, inner = table.shape[1]](const Frame& frame) {
        const auto sorted = static_cast<std::int64_t>(sorter.sort(frame));
        apply(frame, divide_up(frame.sizes.product(updates) * frame.sizes[inner], kThreads), {sorted});
      },
      [sorter](Sizes sizes) { return sorter.temporary_bytes(sizes); }};
}

}  // namespace kaon::gpu
