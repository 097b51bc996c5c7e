#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "gpu/driver.h"

namespace kaon::gpu {

// Compiled kernels on disk, one in each file. Any number of processes may share the folder. Whatever goes
// wrong with it costs a compilation and nothing else.
class KernelCache {
 public:
  // As SessionOptions::kernel_cache.
  explicit KernelCache(const std::optional<std::filesystem::path>& folder);

  // Makes the kernel ready to launch. Returns the compiler's remarks, unless it needed no compiling.
  std::optional<std::string> load(Device& device, Kernel& kernel) const;

 private:
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& binary) const;
  std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_;
};

}  // namespace kaon::gpu
