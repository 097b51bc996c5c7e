// A bar first drops most of a long row. Among the rest, an element's rank is the number that beat it.
#include "kernels/top_k.h"

#include <algorithm>

#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

using Keys = hn::Vec<Ints>;

// Greater is better. No key is the lowest integer, so 1 can be taken from any.
HWY_INLINE Keys keys_of(Vector values, bool largest) {
  const Keys magnitude = hn::BitCast(kInts, hn::Abs(values));
  Keys keys =
      hn::IfThenElse(hn::RebindMask(kInts, hn::Lt(values, hn::Zero(kFloats))), hn::Neg(magnitude), magnitude);
  keys = hn::IfThenElse(hn::RebindMask(kInts, hn::IsNaN(values)), hn::Set(kInts, INT32_MAX), keys);
  return largest ? keys : hn::Neg(keys);
}

HWY_INLINE Keys count_if_above(Keys count, std::int32_t key, Keys bar) {
  return hn::MaskedAddOr(count, hn::Gt(hn::Set(kInts, key), bar), count, hn::Set(kInts, 1));
}

HWY_INLINE Keys count_above(const std::int32_t* keys, std::int64_t length, Keys bar) {
  Keys even = hn::Zero(kInts), odd = even;
  std::int64_t i = 0;
  for (; i + 2 <= length; i += 2) {
    even = count_if_above(even, keys[i], bar);
    odd = count_if_above(odd, keys[i + 1], bar);
  }
  if (i < length) even = count_if_above(even, keys[i], bar);
  return hn::Add(even, odd);
}

// Lists the indices of `keys`, best first. Both arrays have room for kShortRow.
void sort_by_rank(const std::int32_t* keys, std::int64_t length, std::int32_t* by_rank) {
  HWY_ALIGN std::int32_t ranks[kShortRow];
  for (std::int64_t first = 0; first < length; first += kLanes) {
    const std::int64_t end = std::min(first + kLanes, length);
    // An earlier element also wins a tie, so its bar is one lower.
    const Keys bar = hn::Load(kInts, keys + first), lower_bar = hn::Sub(bar, hn::Set(kInts, 1));
    Keys rank = hn::Add(count_above(keys, first, lower_bar), count_above(keys + end, length - end, bar));
    Keys distance = hn::Iota(kInts, 0);
    for (std::int64_t other = first; other < end; ++other) {
      rank = count_if_above(rank, keys[other],
                            hn::IfThenElse(hn::Gt(distance, hn::Zero(kInts)), lower_bar, bar));
      distance = hn::Sub(distance, hn::Set(kInts, 1));
    }
    hn::Store(rank, kInts, ranks + first);
  }
  for (std::int32_t position = 0; position < length; ++position) by_rank[ranks[position]] = position;
}

// Cuts the row into `groups` interleaved parts. At least `count` elements reach the count-th best of the
// parts' best, and with parts to spare, few more do.
std::int32_t find_bar(const float* row, std::int64_t length, std::int64_t count, bool largest,
                      std::int64_t groups) {
  HWY_ALIGN std::int32_t best[kShortRow];
  for (std::int64_t group = 0; group < groups; group += kLanes) {
    Keys highest = keys_of(load(row + group), largest);
    for (std::int64_t first = group + groups; first + kLanes <= length; first += groups) {
      highest = hn::Max(highest, keys_of(load(row + first), largest));
    }
    hn::Store(highest, kInts, best + group);
  }
  const Keys none = hn::Set(kInts, INT32_MAX);
  Keys bar = none;
  for (std::int64_t group = 0; group < groups; group += kLanes) {
    const Keys keys = hn::Load(kInts, best + group);
    const auto qualifies =
        hn::Lt(count_above(best, groups, keys), hn::Set(kInts, static_cast<std::int32_t>(count)));
    bar = hn::Min(bar, hn::IfThenElse(qualifies, keys, none));
  }
  return hn::ReduceMin(kInts, bar);
}

bool select(const float* row, std::int64_t length, std::int64_t count, bool largest,
            std::int64_t* positions) {
  HWY_ALIGN std::int32_t keys[kShortRow + kLanes];
  std::int32_t origins[kShortRow + kLanes];
  const std::int64_t groups = (2 * count + 15) / 16 * 16;
  const bool filters = 2 * groups <= length && groups <= kShortRow;
  if (length > (filters ? INT32_MAX - kLanes : kShortRow)) return false;
  const Keys bar = hn::Set(kInts, filters ? find_bar(row, length, count, largest, groups) : INT32_MIN);
  std::int64_t kept = 0;
  for (std::int64_t first = 0; first < length; first += kLanes) {
    const std::int64_t lanes = std::min(kLanes, length - first);
    const Keys candidates = keys_of(load(row + first, lanes), largest);
    const auto passes = hn::AndNot(hn::Lt(candidates, bar), hn::FirstN(kInts, lanes));
    hn::StoreU(hn::Compress(candidates, passes), kInts, keys + kept);
    hn::StoreU(hn::Compress(hn::Iota(kInts, first), passes), kInts, origins + kept);
    kept += static_cast<std::int64_t>(hn::CountTrue(kInts, passes));
    if (kept > kShortRow) return false;
  }
  std::int32_t by_rank[kShortRow];
  sort_by_rank(keys, kept, by_rank);
  for (std::int64_t i = 0; i < count; ++i) positions[i] = origins[by_rank[i]];
  return true;
}

}  // namespace

const TopKKernels& top_k_kernels() {
  static constexpr TopKKernels kKernels{select};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
