// Every source in this folder is compiled once per instruction set, into the namespace KAON_ISA.
// Its code lies between HWY_BEFORE_NAMESPACE() and HWY_AFTER_NAMESPACE(), which switch the instruction set on
// for those functions alone: inline functions of other headers stay portable, whichever copy the linker
// keeps.
#pragma once

#include <hwy/highway.h>

#include <cmath>
#include <cstdint>

// Before a loop of constant length over vectors that must stay in registers.
#define KAON_UNROLL _Pragma("GCC unroll 16")
// After a lambda's parameters: Clang does not pass the instruction set on to lambdas.
#define KAON_LAMBDA __attribute__((always_inline)) HWY_ATTR

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr Ints kInts;
inline constexpr std::int64_t kLanes = hn::MaxLanes(kFloats);
// The width of a matrix product's register tile. AVX2 has half the registers of the others.
inline constexpr std::int64_t kTileVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;

HWY_INLINE Vector splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Vector load(const float* source) { return hn::LoadU(kFloats, source); }
HWY_INLINE void store(Vector value, float* target) { hn::StoreU(value, kFloats, target); }

// The first `count` lanes, for 0 <= count <= kLanes. The other lanes load as zero.
HWY_INLINE Vector load(const float* source, std::int64_t count) {
  if (__builtin_constant_p(count) && count == kLanes) return load(source);
  return hn::LoadN(kFloats, source, static_cast<std::size_t>(count));
}
HWY_INLINE void store(Vector value, float* target, std::int64_t count) {
  if (__builtin_constant_p(count) && count == kLanes) {
    store(value, target);
  } else {
    hn::StoreN(value, kFloats, target, static_cast<std::size_t>(count));
  }
}

// a * b + c with one rounding. Highway's MulAdd rounds twice on a target without the instruction.
HWY_INLINE Vector fma(Vector a, Vector b, Vector c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  static_assert(kLanes == 1);
  return splat(std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
#endif
}

// Defined by compare and select, since the native instructions differ on NaN and signed zero. A NaN in `a`
// stays. x86's are just that, with the operands in this order.
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
HWY_INLINE Vector at_least(Vector a, Vector bound) { return hn::Max(bound, a); }
HWY_INLINE Vector at_most(Vector a, Vector bound) { return hn::Min(bound, a); }
#else
HWY_INLINE Vector at_least(Vector a, Vector bound) { return hn::IfThenElse(hn::Lt(a, bound), bound, a); }
HWY_INLINE Vector at_most(Vector a, Vector bound) { return hn::IfThenElse(hn::Lt(bound, a), bound, a); }
#endif

// ScalarOp's Max and Min: a NaN on either side gives NaN.
HWY_INLINE Vector maximum(Vector a, Vector b) { return hn::IfThenElse(hn::IsNaN(b), b, at_least(a, b)); }
HWY_INLINE Vector minimum(Vector a, Vector b) { return hn::IfThenElse(hn::IsNaN(b), b, at_most(a, b)); }

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
