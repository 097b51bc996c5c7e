// A stand-in for NVRTC, whose "cubin" is the size of a shared library for the CPU, and then that library.
#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

// NOLINTBEGIN(readability-identifier-naming)
struct _nvrtcProgram {
  std::string source;
  std::string log{};
  std::string binary{};
};

namespace {

std::string content_of(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

nvrtcResult give(const std::string& bytes, char* target) {
  bytes.copy(target, bytes.size());
  return NVRTC_SUCCESS;
}

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = *minor = 0;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* prog, const char* src, const char*, int, const char* const*,
                               const char* const*) {
  *prog = new _nvrtcProgram{src};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* prog) {
  delete *prog;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int, const char* const*) {
  const std::string& source = prog->source;
  const std::size_t name = source.rfind("kaon_");
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("kaon_nvrtc_" + std::to_string(gettid()));
  create_directory(folder);
  std::ofstream(folder / "kernel.cc")
      << source << "extern \"C\" const unsigned parameter_bytes = sizeof(kernel::Arguments);\n"
      << "extern \"C\" const unsigned thread_count = THREADS;\n"
      << "extern \"C\" void entry(const kernel::Arguments* given) { "
      << source.substr(name, source.find('(', name) - name) << "(*given); }\n";
  const std::string command = "cd '" + folder.string() + "' && " COMPILE_COMMAND " -o kernel.so 2> log";
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  prog->log = content_of(folder / "log");
  const std::string library = content_of(folder / "kernel.so");
  prog->binary = std::to_string(library.size()) + library;
  remove_all(folder);
  return status == 0 ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t* logSizeRet) {
  *logSizeRet = prog->log.size();
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t* cubinSizeRet) {
  *cubinSizeRet = prog->binary.size();
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char* log) { return give(prog->log, log); }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char* cubin) { return give(prog->binary, cubin); }
// NOLINTEND(readability-identifier-naming)
