// Takes the place of src/gpu/kernels/ptx.cuh and of CUDA's built-ins, for a host compiler. The layouts of the
// fragments are those that the PTX manual gives for ldmatrix and mma.m16n8k16.
#include "threads.h"

#define INLINE inline
#define UNROLL
#define ROLLED
#define __global__
#define __shared__ static
#define __launch_bounds__(...)
#define __syncthreads stand_in_barrier
#define blockIdx (Index{stand_in_group()})
#define threadIdx (Index{stand_in_thread()})

struct Index { unsigned x; };
struct uint4 { unsigned x, y, z, w; };

extern "C" {
float fminf(float, float), fmaxf(float, float), fmaf(float, float, float), exp2f(float);
float fabsf(float), floorf(float), ceilf(float), rintf(float), sqrtf(float);
double fabs(double), floor(double), ceil(double), rint(double), sqrt(double);
}

inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long __double_as_longlong(double x) { return __builtin_bit_cast(long, x); }
inline double __longlong_as_double(long x) { return __builtin_bit_cast(double, x); }

template <class T>
T read_global(unsigned long address) {
  stand_in_check(address, sizeof(T));
  return *reinterpret_cast<const T*>(address);
}

template <class T>
void write_global(unsigned long address, T value) {
  stand_in_check(address, sizeof(T));
  *reinterpret_cast<T*>(address) = value;
}

inline float approximate_exp2(float x) { return x < -126 ? 0 : exp2f(x); }
inline float half_to_float(unsigned bits) { return __builtin_bit_cast(_Float16, static_cast<unsigned short>(bits)); }
inline unsigned float_to_half(float x) { return __builtin_bit_cast(unsigned short, static_cast<_Float16>(x)); }
inline unsigned pack_halves(float low, float high) { return float_to_half(low) | float_to_half(high) << 16; }

template <class T>
struct FromEachLane {
  explicit FromEachLane(T mine) { stand_in_share(&mine, lanes, sizeof mine); }
  T lanes[32];
};

inline float __shfl_xor_sync(unsigned, float x, int mask) { return FromEachLane(x).lanes[threadIdx.x % 32 ^ mask]; }

inline bool __any_sync(unsigned, bool mine) {
  const FromEachLane all(mine);
  for (const bool vote : all.lanes) mine |= vote;
  return mine;
}

template <bool kTransposed>
uint4 load_matrices(const void* row) {
  struct Row { unsigned short halves[8]; };
  const FromEachLane rows(*static_cast<const Row*>(row));
  const unsigned line = threadIdx.x % 32 / 4, pair = threadIdx.x % 4 * 2;
  unsigned words[4] = {};
  for (int matrix = 0; matrix < 4; ++matrix) {
    for (unsigned i = 0; i < 2; ++i) {
      const Row* first = rows.lanes + 8 * matrix;
      words[matrix] |= unsigned(kTransposed ? first[pair + i].halves[line] : first[line].halves[pair + i]) << 16 * i;
    }
  }
  return {words[0], words[1], words[2], words[3]};
}

inline void multiply_16x8x16(float (&c)[4], uint4 a, unsigned b0, unsigned b1) {
  struct Fragments { unsigned a[4], b[2]; };
  const FromEachLane all(stand_in_is_faulty() ? Fragments{{a.x, a.z, a.y, a.w}, {b0, b1}}
                                              : Fragments{{a.x, a.y, a.z, a.w}, {b0, b1}});
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned row = threadIdx.x % 32 / 4 + i / 2 * 8, column = threadIdx.x % 4 * 2 + i % 2;
    for (unsigned k = 0; k < 16; ++k) {
      c[i] += half_to_float(all.lanes[row % 8 * 4 + k % 8 / 2].a[row / 8 + k / 8 * 2] >> k % 2 * 16) *
              half_to_float(all.lanes[column * 4 + k % 8 / 2].b[k / 8] >> k % 2 * 16);
    }
  }
}
