// compile_kernels ARCHITECTURE FILE...
//
// Compiles CUDA sources as a session does. Fails if NVRTC refuses one or remarks on it, as it does on a
// spill.
#include <fstream>
#include <iostream>
#include <span>

#include "gpu/cuda/compiler.h"

int main(int count, char** arguments) try {
  constexpr int kDriverMajor = 13;
  const kaon::gpu::cuda::Compiler compiler(kDriverMajor, std::stoi(arguments[1]));
  bool is_clean = true;
  for (const char* path : std::span(arguments, count).subspan(2)) {
    std::string remarks;
    try {
      compiler.compile(kaon::text(std::ifstream(path).rdbuf()), remarks);
    } catch (const kaon::Error& error) {
      remarks = error.what();
    }
    if (!remarks.empty()) std::cout << path << ", sm_" << arguments[1] << ": " << remarks << '\n';
    is_clean &= remarks.empty();
  }
  return is_clean ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
