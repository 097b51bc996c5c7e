// Fused multiply-adds on the widest vectors, and nothing else. product.py compiles this for the machine.
#include <cstdint>

namespace {

#ifdef __AVX512F__
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
// Enough to hide the latency of each.
constexpr int kChains = 12;
using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

}  // namespace

// Returns the number of operations. `values` holds 3 * kLanes floats, which the compiler cannot know.
extern "C" std::int64_t spin(std::int64_t turns, float* values) {
  Vector a, b, sums[kChains];
  __builtin_memcpy(&a, values, sizeof a);
  __builtin_memcpy(&b, values + kLanes, sizeof b);
#pragma GCC unroll 16
  for (int i = 0; i < kChains; ++i) sums[i] = a * static_cast<float>(i);
  for (std::int64_t turn = 0; turn < turns; ++turn) {
#pragma GCC unroll 16
    for (Vector& sum : sums) sum = sum * a + b;
  }
  Vector total{};
#pragma GCC unroll 16
  for (const Vector& sum : sums) total += sum;
  __builtin_memcpy(values + 2 * kLanes, &total, sizeof total);
  return 2 * turns * kChains * kLanes;
}
