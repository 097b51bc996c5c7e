// Queries lie in the lanes, so a query's maximum and sum need no horizontal operation, and its bits do not
// depend on its neighbours. Keys stream past in blocks, and earlier sums are rescaled when a maximum rises.
#include "kernels/attention.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "kernels/matmul.h"
#include "kernels/move.h"
#include "kernels/pairs.h"
#include "kernels/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

// The roundings depend on this, so it is the same on every machine. A block of scores takes half of L1.
constexpr std::int64_t kKeyBlock = 96;
constexpr std::int64_t kQueryBlock = kTileVectors * kLanes;
constexpr float kLog2E = std::numbers::log2e_v<float>;

// 2^x within 2e-7, for x <= -1 or a whole x <= 0, whose fraction is exact. It is 0 below -126, since
// subnormals are flushed here.
HWY_INLINE Vector exp2_of_negative(Vector x) {
  const auto of_fraction = [](Vector f) KAON_LAMBDA {
    return polynomial(f, 1.0F, 0.6931513F, 0.2401646F, 0.055799514F, 0.009017481F, 0.0018669525F);
  };
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  constexpr int kDownQuietly = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
  return hn::MulByFloorPow2(of_fraction(Vector{_mm512_reduce_ps(x.raw, kDownQuietly)}), x);
#else
  x = at_least(x, splat(-127));
  const Vector whole = hn::Floor(x);
  return hn::Mul(of_fraction(hn::Sub(x, whole)),
                 math_detail::power_of_two(hn::Add(whole, splat(math_detail::kRounder))));
#endif
}

// Weights are taken relative to a whole number above the highest score, which seldom has to move.
HWY_INLINE Vector ceiling_of(Vector highest) { return hn::Add(hn::Ceil(highest), splat(1)); }

// Adjusted scores are natural logarithms; the others are in base 2 already, through the queries' scale.
template <bool kAdjusted>
HWY_INLINE Vector weight_of(Vector score, Vector ceiling) {
  const Vector below = hn::Sub(score, ceiling);
  return exp2_of_negative(kAdjusted ? hn::Mul(below, splat(kLog2E)) : below);
}

// Skips NaN, which shows in its own weight.
HWY_INLINE Vector highest_score(const float* scores, std::int64_t keys, Vector so_far) {
  Vector partial[4] = {so_far, so_far, so_far, so_far};
  std::int64_t key = 0;
  for (; key + 4 <= keys; key += 4) {
    KAON_UNROLL
    for (int i = 0; i < 4; ++i) partial[i] = at_least(partial[i], load(scores + (key + i) * kQueryBlock));
  }
  for (; key < keys; ++key) partial[0] = at_least(partial[0], load(scores + key * kQueryBlock));
  return at_least(at_least(partial[0], partial[1]), at_least(partial[2], partial[3]));
}

// Up to kQueryBlock queries. Each array has a row of that many floats for each of its entries.
class QueryBlock {
 public:
  static std::int64_t scratch_size(const Head& head) {
    return (head.key_size + kKeyBlock + head.value_size + 2) * kQueryBlock + kColumnPadding;
  }

  QueryBlock(const Head& head, std::int64_t first, float* scratch)
      : head_(head),
        first_(first),
        count_(std::min(kQueryBlock, head.query_count - first)),
        width_(round_up(count_, kLanes)),
        queries_(scratch),
        scores_(queries_ + head.key_size * kQueryBlock),
        sums_(scores_ + kKeyBlock * kQueryBlock),
        total_(sums_ + head.value_size * kQueryBlock),
        highest_(total_ + kQueryBlock) {}

  void run() {
    load_queries();
    if (head_.in_pairs) pair_kernels().from_columns({queries_, kQueryBlock}, head_.key_size, width_);
    for (std::int64_t key = 0; key < head_.key_count; key += kKeyBlock) add_keys(key);
    store_results();
  }

 private:
  std::int64_t terms(std::int64_t depth) const { return head_.in_pairs ? pair_count(depth) : depth; }

  void load_queries() {
    const Vector scale = splat(head_.adjuster != nullptr ? head_.scale : head_.scale * kLog2E);
    move_kernels().copy(head_.queries.from(first_, 0).transposed(), {queries_, kQueryBlock, 1},
                        head_.key_size, count_);
    for (std::int64_t lane = 0; lane < width_; lane += kLanes) {
      const std::int64_t used = std::min(kLanes, count_ - lane);
      for (std::int64_t d = 0; d < head_.key_size; ++d) {
        float* query = queries_ + d * kQueryBlock + lane;
        store(hn::Mul(load(query, used), scale), query);
      }
      store(hn::Zero(kFloats), total_ + lane);
      // Finite, so that a score of -inf gets weight 0 even before any other is seen.
      store(splat(std::numeric_limits<float>::lowest()), highest_ + lane);
    }
  }

  void add_keys(std::int64_t first_key) {
    const std::int64_t keys = std::min(kKeyBlock, head_.key_count - first_key);
    const auto multiply = matmul_kernels().multiply;
    multiply({.rows = keys,
              .depth = terms(head_.key_size),
              .columns = width_,
              .a = head_.keys.from(first_key, 0),
              .b = {queries_, kQueryBlock},
              .result = {scores_, kQueryBlock},
              .in_pairs = head_.in_pairs});
    if (head_.adjuster != nullptr) {
      head_.adjuster->adjust({scores_, kQueryBlock}, first_key, keys, first_, count_);
      weigh<true>(keys, first_key > 0);
    } else {
      weigh<false>(keys, first_key > 0);
    }
    if (head_.in_pairs) pair_kernels().from_columns({scores_, kQueryBlock}, keys, width_);
    multiply({.rows = head_.value_size,
              .depth = terms(keys),
              .columns = width_,
              .a = head_.values.from(terms(first_key), 0).transposed(),
              .b = {scores_, kQueryBlock},
              .start = {first_key > 0 ? sums_ : nullptr, kQueryBlock},
              .result = {sums_, kQueryBlock},
              .in_pairs = head_.in_pairs});
  }

  // Turns scores into weights.
  template <bool kAdjusted>
  void weigh(std::int64_t keys, bool has_sums) {
    for (std::int64_t lane = 0; lane < width_; lane += kLanes) {
      float* scores = scores_ + lane;
      const Vector highest = highest_score(scores, keys, load(highest_ + lane));
      const Vector before = ceiling_of(load(highest_ + lane)), ceiling = ceiling_of(highest);
      store(highest, highest_ + lane);
      // Where the ceiling stays the factor is exactly 1, so skipping changes no bits.
      if (has_sums && !hn::AllTrue(kFloats, hn::Eq(before, ceiling))) {
        rescale(lane, weight_of<kAdjusted>(before, ceiling));
      }
      Vector total = hn::Zero(kFloats);
      HWY_UNROLL(4)
      for (std::int64_t key = 0; key < keys; ++key) {
        const Vector weight = weight_of<kAdjusted>(load(scores + key * kQueryBlock), ceiling);
        store(weight, scores + key * kQueryBlock);
        total = hn::Add(total, weight);
      }
      store(hn::Add(load(total_ + lane), total), total_ + lane);
    }
  }

  // The total follows the sums in memory.
  HWY_INLINE void rescale(std::int64_t lane, Vector factor) {
    for (float* sum = sums_ + lane; sum <= total_ + lane; sum += kQueryBlock)
      store(hn::Mul(load(sum), factor), sum);
  }

  // What weights of zero make of a column of the values: zero, unless it holds an infinity or a NaN.
  float weightless_sum(std::int64_t column) const {
    float sum = 0;
    for (std::int64_t key = 0; key < terms(head_.key_count); ++key)
      sum += 0 * *head_.values.from(key, column).data;
    return sum;
  }

  void store_results() {
    for (std::int64_t lane = 0; lane < width_; lane += kLanes) {
      const Vector total = load(total_ + lane);
      Vector factor = hn::Div(splat(1), total);
      // A row that is all masked has had weights of zero.
      if (head_.undefined_row != UndefinedRow::NaN)
        factor = hn::IfThenZeroElse(hn::Eq(total, splat(0)), factor);
      const auto weightless = head_.key_count > 0 && head_.undefined_row == UndefinedRow::Zero
                                  ? hn::IsNaN(total)
                                  : hn::FirstN(kFloats, head_.key_count == 0 ? kLanes : 0);
      const bool has_weightless = !hn::AllFalse(kFloats, weightless);
      for (std::int64_t column = 0; column < head_.value_size; ++column) {
        float* sum = sums_ + column * kQueryBlock + lane;
        const Vector mean = hn::Mul(load(sum), factor);
        store(has_weightless ? hn::IfThenElse(weightless, splat(weightless_sum(column)), mean) : mean, sum);
      }
    }
    move_kernels().copy({sums_, 1, kQueryBlock}, {head_.result.row(first_), head_.result.stride, 1}, count_,
                        head_.value_size);
  }

  const Head& head_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t width_;
  float* queries_;
  float* scores_;
  float* sums_;
  float* total_;
  float* highest_;
};

// Heads are interleaved in memory, so a head's rows fall into few cache sets. A copy pays if it is reused.
bool gathers_keys(const Head& head) { return head.in_pairs || head.query_count > 2 * kQueryBlock; }

std::int64_t scratch_size(const Head& head) {
  const std::int64_t copies = gathers_keys(head) ? head.key_count * (head.key_size + head.value_size) : 0;
  return QueryBlock::scratch_size(head) + copies;
}

void attend(const Head& given, float* scratch) {
  Head head = given;
  if (gathers_keys(head)) {
    float* keys = scratch + QueryBlock::scratch_size(head);
    float* values = keys + head.key_count * head.key_size;
    if (head.in_pairs) {
      pair_kernels().from_rows(head.keys, head.key_count, head.key_size, keys);
      pair_kernels().from_rows(head.values.transposed(), head.value_size, head.key_count, values);
      head.keys = {keys, pair_count(head.key_size), 1};
      head.values = {values, 1, pair_count(head.key_count)};
    } else {
      move_kernels().copy(head.keys, {keys, head.key_size, 1}, head.key_count, head.key_size);
      move_kernels().copy(head.values, {values, head.value_size, 1}, head.key_count, head.value_size);
      head.keys = {keys, head.key_size, 1};
      head.values = {values, head.value_size, 1};
    }
  }
  for (std::int64_t first = 0; first < head.query_count; first += kQueryBlock) {
    QueryBlock(head, first, scratch).run();
  }
}

}  // namespace

const AttentionKernels& attention_kernels() {
  static constexpr AttentionKernels kKernels{scratch_size, attend};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
