#include "host_kernel.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace kaon::stand_in {

void require(bool condition, const char* complaint) {
  if (condition) return;
  std::fprintf(stderr, "stand-in driver: %s\n", complaint);
  std::abort();
}

HostKernel compile_for_host(const std::string& source, const std::string& name) {
  // The loader knows a library by its path.
  static int count = 0;
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() /
      ("kaon_kernel_" + std::to_string(getpid()) + '_' + std::to_string(count++));
  create_directory(folder);
  std::ofstream(folder / "kernel.cc")
      << source << "extern \"C\" const unsigned sizes[] = {THREADS, sizeof(kernel::Arguments)};\n"
      << "extern \"C\" void entry(const kernel::Arguments* given) { " << name << "(*given); }\n";
  const std::string command = "cd '" + folder.string() + "' && " COMPILE_COMMAND " -o kernel.so";
  const int status =
      std::system(command.c_str());  // NOLINT(bugprone-command-processor, concurrency-mt-unsafe)
  void* library = dlopen((folder / "kernel.so").c_str(), RTLD_NOW);
  remove_all(folder);
  require(status == 0 && library != nullptr, "a kernel cannot be compiled");
  const auto* sizes = static_cast<const unsigned*>(dlsym(library, "sizes"));
  return {reinterpret_cast<void (*)(const void*)>(dlsym(library, "entry")), sizes[0], sizes[1]};
}

}  // namespace kaon::stand_in
