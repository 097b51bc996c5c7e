// Reaches code that is compiled once per instruction set. In namespace kaon::kernels,
//
//   KAON_DISPATCH(MatMulKernels, matmul_kernels)
//
// declares `const MatMulKernels& matmul_kernels()` in each instruction set's namespace, for a source in simd/
// to define, and defines `const MatMulKernels& matmul_kernels(Isa)`, which takes one of available_isas().
#pragma once

#include "kernels/isa.h"

// Mirrors the calls of kaon_add_isa in src/CMakeLists.txt, less the scalar one.
#if defined(__x86_64__)
#define KAON_EACH_VECTOR_ISA(apply, ...) apply(Avx2, avx2, __VA_ARGS__) apply(Avx512, avx512, __VA_ARGS__)
#elif defined(__aarch64__)
#define KAON_EACH_VECTOR_ISA(apply, ...) apply(Neon, neon, __VA_ARGS__)
#else
#define KAON_EACH_VECTOR_ISA(apply, ...)
#endif

#define KAON_DECLARE_TABLE(enumerator, space, Table, name) \
  namespace space {                                        \
  const Table& name();                                     \
  }

#define KAON_RETURN_TABLE(enumerator, space, name) \
  if (isa == Isa::enumerator) return space::name();

#define KAON_DISPATCH(Table, name)                      \
  KAON_DECLARE_TABLE(Scalar, scalar, Table, name)       \
  KAON_EACH_VECTOR_ISA(KAON_DECLARE_TABLE, Table, name) \
  inline const Table& name([[maybe_unused]] Isa isa) {  \
    KAON_EACH_VECTOR_ISA(KAON_RETURN_TABLE, name)       \
    return scalar::name();                              \
  }
