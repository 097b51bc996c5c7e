// An element's rank is the number of elements that beat it.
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

void of_short_row(const float* row, std::int64_t length, std::int64_t count, bool largest,
                  std::int64_t* positions) {
  HWY_ALIGN std::int32_t keys[kShortRow];
  HWY_ALIGN std::int32_t ranks[kShortRow];
  for (std::int64_t first = 0; first < length; first += kLanes) {
    hn::Store(keys_of(load(row + first, std::min(kLanes, length - first)), largest), kInts, keys + first);
  }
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
  std::int32_t* by_rank = keys;
  for (std::int32_t position = 0; position < length; ++position) by_rank[ranks[position]] = position;
  std::copy_n(by_rank, count, positions);
}

}  // namespace

const TopKKernels& top_k_kernels() {
  static constexpr TopKKernels kKernels{of_short_row};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
