#pragma once

#include <string>

#include "gpu/driver.h"
#include "gpu/library.h"

namespace kaon::gpu::cuda {

// NVRTC, for one architecture such as 90.
class Compiler {
 public:
  // Takes the newest NVRTC that knows the architecture, and whose code a driver of this major version runs.
  Compiler(int driver_major, int architecture);

  static std::string translate(const KernelText& kernel);
  std::string identity() const;
  std::string compile(const std::string& source, std::string& remarks) const;

 private:
  std::string run_nvrtc(const std::string& source, const char* definition, std::string& remarks) const;

  Library library_;
  int architecture_;
};

}  // namespace kaon::gpu::cuda
