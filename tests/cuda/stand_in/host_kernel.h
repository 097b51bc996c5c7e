// The CUDA text of a kernel, compiled for the CPU.
#pragma once

#include <string>

namespace kaon::stand_in {

struct HostKernel {
  void (*entry)(const void* parameters);
  unsigned threads;
  unsigned parameter_bytes;
};

// `name` is that of its __global__ function. Ends the process if the source does not compile.
HostKernel compile_for_host(const std::string& source, const std::string& name);

// Ends the process unless the condition holds.
void require(bool condition, const char* complaint);

}  // namespace kaon::stand_in
