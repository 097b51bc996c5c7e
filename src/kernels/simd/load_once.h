#pragma once

#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

// For a vector that has several uses. On x86 GCC would fold the load into each of them.
HWY_INLINE Vector load_once(const float* source) {
  Vector value = load(source);
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  asm("" : "+v"(value.raw));
#endif
  return value;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
