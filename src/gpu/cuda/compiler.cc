#include "gpu/cuda/compiler.h"

#include <array>

namespace kaon::gpu::cuda {
namespace {

constexpr int kOldestMajor = 12;
constexpr const char* kInstructions = "ptx.cuh";

std::vector<std::string> library_names(int driver_major, int architecture) {
  constexpr int kOldestOfCuda13 = 75;
  const int newest = architecture < kOldestOfCuda13 ? kOldestMajor : std::max(driver_major, kOldestMajor);
  std::vector<std::string> names;
  for (int major = newest; major >= kOldestMajor; --major) {
    names.push_back(text("libnvrtc.so.", major));
  }
  return names;
}

std::string fetch(const Library& library, void* program, const char* size_function, const char* function) {
  std::size_t size = 0;
  library.find<int(void*, std::size_t*)>(size_function)(program, &size);
  std::string bytes(size, '\0');
  library.find<int(void*, char*)>(function)(program, bytes.data());
  return bytes;
}

}  // namespace

Compiler::Compiler(int driver_major, int architecture)
    : library_(library_names(driver_major, architecture), "NVRTC, which compiles CUDA kernels"),
      architecture_(architecture) {}

// The kernel's functions become members of a struct, so that each can reach the arguments.
std::string Compiler::translate(const KernelText& kernel) {
  std::string source = text("#define THREADS ", kernel.threads, "\n#define ARGUMENT_COUNT ",
                            kernel.argument_count, "\n#define USES_FLOAT64 ", kernel.uses_float64, '\n');
  if (kernel.uses_matrix_units) source += "#define FRAGMENT 16\n#define LANES 32\n";
  source += text(kernel_file("prelude.cuh"), "namespace kernel {\n");
  for (const auto& [type, name, count] : kernel.shared) {
    source += text("__shared__ ", type, ' ', name, '[', count, "];\n");
  }
  return text(source, "struct Program : Arguments {\n", kernel.body, "};\n}\n",
              "extern \"C\" __global__ void __launch_bounds__(THREADS, MAY_SHARE_UNIT ? ",
              kernel.resident_groups, " : 1) kaon_", kernel.name,
              "(kernel::Arguments given) { kernel::Program{given}.run(blockIdx.x, threadIdx.x); }\n");
}

std::string Compiler::identity() const {
  int major = 0, minor = 0;
  library_.find<int(int*, int*)>("nvrtcVersion")(&major, &minor);
  return text("NVRTC ", major, '.', minor, " sm_", architecture_, '\n', kernel_file(kInstructions));
}

// A kernel that would spill in the registers of a shared unit gets as many as it needs.
std::string Compiler::compile(const std::string& source, std::string& remarks) const {
  std::string first_remarks;
  std::string binary = run_nvrtc(source, "-DMAY_SHARE_UNIT=1", first_remarks);
  return first_remarks.empty() ? binary : run_nvrtc(source, "-DMAY_SHARE_UNIT=0", remarks);
}

std::string Compiler::run_nvrtc(const std::string& source, const char* definition,
                                std::string& remarks) const {
  using Texts = const char* const*;
  const std::string header(kernel_file(kInstructions)),
      target = text("--gpu-architecture=sm_", architecture_);
  const char* header_text = header.c_str();
  void* program = nullptr;
  if (library_.find<int(void**, const char*, const char*, int, Texts, Texts)>("nvrtcCreateProgram")(
          &program, source.c_str(), "kernel.cu", 1, &header_text, &kInstructions) != 0) {
    fail(ErrorCode::Device, "NVRTC cannot start");
  }
  const std::unique_ptr<void*, int (*)(void**)> owner(&program,
                                                      library_.find<int(void**)>("nvrtcDestroyProgram"));
  // A formula rounds where the model does. Constant sizes make dead code, of which the front end would warn.
  const std::array options{target.c_str(),
                           definition,
                           "--std=c++17",
                           "--fmad=false",
                           "--ptxas-options=--warn-on-spills",
                           "--ptxas-options=--warn-on-local-memory-usage",
                           "--diag-suppress=39,111,128,177,179,186,550"};
  const int result = library_.find<int(void*, int, Texts)>("nvrtcCompileProgram")(
      program, static_cast<int>(options.size()), options.data());
  const std::string log = fetch(library_, program, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog");
  const std::string_view message = std::string_view(log).substr(0, log.find('\0'));
  if (result != 0)
    fail(ErrorCode::Device, "NVRTC cannot compile a kernel for sm_", architecture_, ": ", message);
  remarks += message;
  return fetch(library_, program, "nvrtcGetCUBINSize", "nvrtcGetCUBIN");
}

}  // namespace kaon::gpu::cuda
