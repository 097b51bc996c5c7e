// Opposite points share their even and their odd terms, which halves the work of a transform.
#include "kernels/winograd_transforms.h"

#include <algorithm>

#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

// The sum of terms[n] * values[2 * n] for n up to kDegree. The last term is 1.
template <int kDegree>
HWY_INLINE Vector every_other(const std::array<float, 5>& terms, const Vector* values) {
  Vector sum = values[2 * kDegree];
  KAON_UNROLL
  for (int n = 0; n < kDegree; ++n) sum = fma(splat(terms[n]), values[2 * n], sum);
  return sum;
}

template <int kPoints, int kPair>
HWY_INLINE void store_pair(const Vector* inputs, float* target, std::int64_t step, std::int64_t lanes) {
  constexpr auto kTerms = even_polynomial(kPoints, kPair);
  constexpr auto kPoint = static_cast<float>(pair_points(kPoints)[kPair]);
  const Vector odd = every_other<kPoints / 2 - 2>(kTerms, inputs + 1);
  const Vector even = every_other<kPoints / 2 - 2>(kTerms, inputs + 2);
  store(fma(splat(kPoint), odd, even), target + (2 * kPair + 1) * step, lanes);
  store(fma(splat(-kPoint), odd, even), target + (2 * kPair + 2) * step, lanes);
  if constexpr (kPair + 2 < kPoints / 2) store_pair<kPoints, kPair + 1>(inputs, target, step, lanes);
}

template <int kPoints, bool kPadded>
HWY_INLINE void vector_to_points(const ToPoints& job, const float* source, float* target,
                                 std::int64_t lanes) {
  Vector inputs[kPoints];
  KAON_UNROLL
  for (int i = 0; i < kPoints; ++i) {
    inputs[i] = hn::Zero(kFloats);
    if (kPadded && (i < job.given.begin || i >= job.given.end)) continue;
    inputs[i] = load(source, lanes);
    source += job.source.step;
  }
  if constexpr (kPoints == 1) {
    store(inputs[0], target, lanes);
  } else {
    constexpr auto kTerms = even_polynomial(kPoints);
    store(every_other<kPoints / 2 - 1>(kTerms, inputs), target, lanes);
    store_pair<kPoints, 0>(inputs, target, job.target.step, lanes);
    store(every_other<kPoints / 2 - 1>(kTerms, inputs + 1), target + (kPoints - 1) * job.target.step, lanes);
  }
}

template <int kPoints>
void to_points(const ToPoints& given) {
  const ToPoints job = given;  // a copy, which the stores cannot alias
  const bool padded = job.given.size() < kPoints;
  for (std::int64_t set = 0; set < job.sets; ++set) {
    const float* source = job.source.data + set * job.source.set_step;
    float* target = job.target.data + set * job.target.set_step;
    std::int64_t at = 0;
    for (; !padded && at + kLanes <= job.length; at += kLanes) {
      vector_to_points<kPoints, false>(job, source + at, target + at, kLanes);
    }
    for (; at + kLanes <= job.length; at += kLanes) {
      vector_to_points<kPoints, true>(job, source + at, target + at, kLanes);
    }
    if (at < job.length) vector_to_points<kPoints, true>(job, source + at, target + at, job.length - at);
  }
}

// Each pair's point to each power.
template <int kPoints>
constexpr auto kPowers = [] {
  std::array<std::array<float, 4>, kPoints> powers{};
  for (int pair = 0; pair < kPoints / 2 - 1; ++pair) {
    double power = 1;
    for (auto& row : powers) {
      row[pair] = static_cast<float>(power);
      power *= pair_points(kPoints)[pair];
    }
  }
  return powers;
}();

template <int kPoints, bool kFinish>
HWY_INLINE void vector_from_points(const FromPoints& job, std::int64_t set, std::int64_t at,
                                   std::int64_t lanes) {
  constexpr int kPairs = std::max(kPoints / 2 - 1, 0), kMostOutputs = std::max(kPoints - 1, 1);
  const float* source = job.source.data + set * job.source.set_step + at;
  float* target = job.target.data + set * job.target.set_step + at;
  Vector points[kPoints];
  KAON_UNROLL
  for (int i = 0; i < kPoints; ++i) points[i] = load(source + i * job.source.step, lanes);
  // Even outputs take a pair's sum, and odd ones its difference.
  KAON_UNROLL
  for (int i = 1; i < 2 * kPairs; i += 2) {
    const Vector difference = hn::Sub(points[i], points[i + 1]);
    points[i] = hn::Add(points[i], points[i + 1]);
    points[i + 1] = difference;
  }
  const Vector start = kFinish ? load(job.bias + at, lanes) : hn::Zero(kFloats);
  KAON_UNROLL
  for (int output = 0; output < kMostOutputs; ++output) {
    if (output == job.wanted) break;
    Vector sum = start;
    if (output == 0) {
      sum = kFinish ? hn::Add(sum, points[0]) : points[0];
    } else if (output + 1 == job.outputs) {
      sum = hn::Add(sum, points[kPoints - 1]);
    }
    KAON_UNROLL
    for (int pair = 0; pair < kPairs; ++pair) {
      sum = fma(splat(kPowers<kPoints>[output][pair]), points[2 * pair + 1 + output % 2], sum);
    }
    if (kFinish && job.addend.data != nullptr) {
      sum = hn::Add(sum,
                    load(job.addend.data + set * job.addend.set_step + output * job.addend.step + at, lanes));
    }
    if (kFinish && job.rectify) sum = at_least(sum, hn::Zero(kFloats));
    store(sum, target + output * job.target.step, lanes);
  }
}

template <int kPoints, bool kFinish>
HWY_INLINE void lines_from_points(const FromPoints job) {
  for (std::int64_t set = 0; set < job.sets; ++set) {
    std::int64_t at = 0;
    for (; at + kLanes <= job.length; at += kLanes)
      vector_from_points<kPoints, kFinish>(job, set, at, kLanes);
    if (at < job.length) vector_from_points<kPoints, kFinish>(job, set, at, job.length - at);
  }
}

template <int kPoints>
void from_points(const FromPoints& job) {
  if (job.bias == nullptr) {
    lines_from_points<kPoints, false>(job);
  } else {
    lines_from_points<kPoints, true>(job);
  }
}

}  // namespace

const WinogradKernels& winograd_kernels() {
  static constexpr WinogradKernels kKernels{
      {to_points<1>, nullptr, to_points<4>, to_points<6>, to_points<8>, to_points<10>},
      {from_points<1>, nullptr, from_points<4>, from_points<6>, from_points<8>, from_points<10>}};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
