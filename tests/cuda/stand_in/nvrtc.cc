// A stand-in for NVRTC, whose "cubin" is the source itself. The stand-in for the driver compiles that when it
// is first launched. If KAON_STAND_IN_SOURCES names a folder, each source is also left there.
#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>

// NOLINTBEGIN(readability-identifier-naming)
struct _nvrtcProgram {
  std::string source;
};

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
  if (const char* folder = std::getenv("KAON_STAND_IN_SOURCES")) {  // NOLINT(concurrency-mt-unsafe)
    const std::string name = std::to_string(std::hash<std::string>()(prog->source)) + ".cu";
    std::ofstream(std::filesystem::path(folder) / name) << prog->source;
  }
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t* logSizeRet) {
  *logSizeRet = 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char* log) {
  *log = '\0';
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t* cubinSizeRet) {
  *cubinSizeRet = prog->source.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char* cubin) {
  std::memcpy(cubin, prog->source.c_str(), prog->source.size() + 1);
  return NVRTC_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
