// What the kernels' common language needs of CUDA C++. prelude.glsl is its twin.
#include "ptx.cuh"

namespace kernel {

using uint = unsigned;
using i64 = long;
using u64 = unsigned long;
#define UNROLL_IN_HARDWARE UNROLL
#define PRECISE
#define INOUT(type) type&

template <class T>
struct alignas(16) Vector {
  T x, y, z, w;

  Vector() = default;
  INLINE explicit Vector(T all) : x(all), y(all), z(all), w(all) {}
  INLINE Vector(T a, T b, T c, T d) : x(a), y(b), z(c), w(d) {}
  INLINE T& operator[](int i) { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
  INLINE Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z, w + other.w}; }
  INLINE Vector operator*(T factor) const { return {x * factor, y * factor, z * factor, w * factor}; }
};
using vec4 = Vector<float>;
using uvec4 = Vector<uint>;

INLINE void barrier() { __syncthreads(); }

INLINE uint read8(u64 address) { return read_global<unsigned char>(address); }
INLINE uint read16(u64 address) { return read_global<unsigned short>(address); }
INLINE uint read32(u64 address) { return read_global<uint>(address); }
INLINE u64 read64(u64 address) { return read_global<unsigned long long>(address); }
INLINE uvec4 read128(u64 address) {
  const uint4 words = read_global<uint4>(address);
  return {words.x, words.y, words.z, words.w};
}
INLINE void write8(u64 address, uint value) { write_global<unsigned char>(address, value); }
INLINE void write16(u64 address, uint value) { write_global<unsigned short>(address, value); }
INLINE void write32(u64 address, uint value) { write_global(address, value); }
INLINE void write64(u64 address, u64 value) { write_global(address, value); }
INLINE void write128(u64 address, uvec4 v) { write_global(address, uint4{v.x, v.y, v.z, v.w}); }

INLINE uint floatBitsToUint(float x) { return __float_as_uint(x); }
INLINE float uintBitsToFloat(uint bits) { return __uint_as_float(bits); }
INLINE double bits_to_double(u64 bits) { return __longlong_as_double(bits); }
INLINE u64 double_to_bits(double x) { return __double_as_longlong(x); }

INLINE int min(int a, int b) { return b < a ? b : a; }
INLINE int max(int a, int b) { return a < b ? b : a; }
INLINE float min(float a, float b) { return fminf(a, b); }
INLINE float max(float a, float b) { return fmaxf(a, b); }
INLINE float fma(float a, float b, float c) { return fmaf(a, b, c); }
INLINE float exp2(float x) { return approximate_exp2(x); }
#define FLOAT_FUNCTION(name, function) \
  INLINE float name(float x) { return ::function##f(x); } \
  INLINE double name(double x) { return ::function(x); }
FLOAT_FUNCTION(abs, fabs)
FLOAT_FUNCTION(floor, floor)
FLOAT_FUNCTION(ceil, ceil)
FLOAT_FUNCTION(roundEven, rint)
FLOAT_FUNCTION(sqrt, sqrt)

#ifdef FRAGMENT
using Left = uint4;
using Right = uint4;
// Two results of 16 x 8, side by side.
struct Sums {
  float part[2][4];
};

#define LANE int(threadIdx.x % 32)
#define clear_sums(sums) sums = Sums{}
#define load_left(left, array, first, pitch) \
  left = load_matrices<false>(&array[(first) + LANE % 16 * (pitch) + LANE / 16])
#define load_right(right, array, first, pitch) \
  right = load_matrices<false>(&array[(first) + (LANE % 8 + LANE / 16 * 8) * (pitch) + LANE / 8 % 2])
#define load_right_transposed(right, array, first, pitch) \
  right = load_matrices<true>(&array[(first) + LANE % 16 * (pitch) + LANE / 16])

INLINE void multiply_fragments(Sums& sums, Left left, Right right) {
  multiply_16x8x16(sums.part[0], left, right.x, right.y);
  multiply_16x8x16(sums.part[1], left, right.z, right.w);
}

// A lane holds two columns of each part. In this order those are four adjacent columns of the result.
INLINE int fragment_column_in_slot(int slot) { return (slot & ~14) | ((slot & 6) << 1) | ((slot & 8) >> 2); }

#define stage_sums(sums, staging)
#define staged_quad(sums, staging, quad) \
  vec4(sums.part[0][2 * (quad)], sums.part[0][2 * (quad) + 1], sums.part[1][2 * (quad)], sums.part[1][2 * (quad) + 1])
#endif

struct Arguments {
  u64 arguments[ARGUMENT_COUNT];
};

}  // namespace kernel
