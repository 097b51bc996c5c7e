// What the kernels' common language needs of GLSL. prelude.cuh is its twin.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#if KEEPS_SPECIAL_VALUES
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(capabilities = [4466], 4461, 32);  // SignedZeroInfNanPreserve
#endif
#ifdef FRAGMENT
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#endif

layout(local_size_x = THREADS) in;

#define i64 int64_t
#define u64 uint64_t
#define INLINE
#define UNROLL [[unroll]]
#define ROLLED [[dont_unroll]]
// A software device gains nothing from the largest loops being unrolled, and takes long to compile them.
#if IS_HARDWARE
#define UNROLL_IN_HARDWARE UNROLL
#else
#define UNROLL_IN_HARDWARE ROLLED
#endif
#define PRECISE precise
#define INOUT(type) inout type

#define MEMORY(bits, stored, type) \
  layout(buffer_reference, buffer_reference_align = bits / 8) restrict readonly buffer From##bits { stored value; }; \
  layout(buffer_reference, buffer_reference_align = bits / 8) restrict writeonly buffer To##bits { stored value; }; \
  type read##bits(u64 address) { return type(From##bits(address).value); } \
  void write##bits(u64 address, type value) { To##bits(address).value = stored(value); }
MEMORY(8, uint8_t, uint)
MEMORY(16, uint16_t, uint)
MEMORY(32, uint, uint)
MEMORY(64, u64, u64)
MEMORY(128, uvec4, uvec4)

float half_to_float(uint bits) { return unpackHalf2x16(bits).x; }

// Vulkan leaves the rounding of packHalf2x16 open.
uint float_to_half(float x) {
  uint bits = floatBitsToUint(x), size = bits & 0x7fffffffu;
  uint normal = min((size - 0x38000000u + 0xfffu + ((size >> 13) & 1u)) >> 13, 0x7c00u);
  uint tiny = uint(roundEven(min(abs(x), 1.0f) * 16777216.0f));
  return ((bits >> 16) & 0x8000u) | (size > 0x7f800000u ? 0x7e00u : size < 0x38800000u ? tiny : normal);
}

uint pack_halves(float low, float high) { return float_to_half(low) | (float_to_half(high) << 16); }

#if USES_FLOAT64
double bits_to_double(u64 bits) { return uint64BitsToDouble(bits); }
u64 double_to_bits(double x) { return doubleBitsToUint64(x); }
#endif

#ifdef FRAGMENT
#define Left coopmat<float16_t, gl_ScopeSubgroup, FRAGMENT, FRAGMENT, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, FRAGMENT, FRAGMENT, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, FRAGMENT, FRAGMENT, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

#define clear_sums(sums) sums = Sums(0.0f)
#define load_left(left, array, first, pitch) coopMatLoad(left, array, first, pitch, BY_ROWS)
#define load_right(right, array, first, pitch) coopMatLoad(right, array, first, pitch, BY_COLUMNS)
#define multiply_fragments(sums, left, right) sums = coopMatMulAdd(left, right, sums)
#define fragment_column_in_slot(slot) (slot)

// Which lane holds which sum is not specified, so they reach their lanes through shared memory.
#define STAGED_QUADS (FRAGMENT * FRAGMENT / 4)
#define stage_sums(sums, staging) \
  subgroupBarrier(); \
  coopMatStore(sums, staging, int(gl_SubgroupID) * STAGED_QUADS, FRAGMENT / 4, BY_ROWS); \
  subgroupBarrier()
#define staged_quad(sums, staging, quad) \
  staging[int(gl_SubgroupID) * STAGED_QUADS + (quad) * LANES + int(gl_SubgroupInvocationID)]
#define THREAD_INDEX (gl_SubgroupID * LANES + gl_SubgroupInvocationID)
#else
#define THREAD_INDEX gl_LocalInvocationID.x
#endif

layout(buffer_reference, buffer_reference_align = 8) restrict readonly buffer Arguments { u64 words[]; };
layout(push_constant) uniform Launch { Arguments arguments; uint groups; } launch;

u64 arguments[ARGUMENT_COUNT];

void run(int group, int thread);

void main() {
  uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  if (group >= launch.groups) return;
  UNROLL for (int i = 0; i < ARGUMENT_COUNT; ++i) arguments[i] = launch.arguments.words[i];
  run(int(group), int(THREAD_INDEX));
}
