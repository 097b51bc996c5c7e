#include "kernels/isa.h"

#include <algorithm>
#include <array>

#include "base/fail.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace kaon::kernels {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"scalar", "neon", "avx2", "avx512"};

#if defined(__x86_64__)
// Clang's __builtin_cpu_supports knows this feature only from version 19.
bool has_f16c() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_F16C) != 0;
}

// Each list is Highway's HWY_TARGET_STR for the target, with POPCNT, which compilers take SSE4.2 to imply.
// The builtin also checks that the operating system saves the wide registers.
bool runs_avx2() {
  return __builtin_cpu_supports("ssse3") && __builtin_cpu_supports("sse4.1") &&
         __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt") &&
         __builtin_cpu_supports("avx") && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma") && has_f16c();
}

bool runs_avx512() {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw");
}
#endif

std::vector<Isa> detect_isas() {
#if defined(__x86_64__)
  __builtin_cpu_init();  // a host may make a session in a static constructor
  if (!runs_avx2()) return {Isa::Scalar};
  if (!runs_avx512()) return {Isa::Scalar, Isa::Avx2};
  return {Isa::Scalar, Isa::Avx2, Isa::Avx512};
#elif defined(__aarch64__)
  return {Isa::Scalar, Isa::Neon};
#else
  return {Isa::Scalar};
#endif
}

}  // namespace

std::string_view name_of(Isa isa) { return kNames[static_cast<std::size_t>(isa)]; }

std::vector<Isa> available_isas() {
  // CPUID traps to the hypervisor in a virtual machine, so ask once.
  static const std::vector<Isa> isas = detect_isas();
  return isas;
}

Isa choose_isa(std::string_view cap) {
  std::vector<Isa> isas = available_isas();
  if (cap.empty()) return isas.back();
  const auto* const name = std::ranges::find(kNames, cap);
  if (name == kNames.end()) {
    invalid_argument("unknown instruction set '", cap, "': expected avx512, avx2, neon or scalar");
  }
  std::erase_if(isas, [&](Isa isa) { return isa > static_cast<Isa>(name - kNames.begin()); });
  return isas.back();
}

}  // namespace kaon::kernels
