#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace kaon::gpu {

// Compiled kernels on disk, one in each file. Any number of processes may share the folder. Whatever goes
// wrong with it costs a compilation and nothing else.
class KernelCache {
 public:
  // As SessionOptions::kernel_cache.
  explicit KernelCache(const std::optional<std::filesystem::path>& folder);

  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& binary) const;

 private:
  std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_;
};

}  // namespace kaon::gpu
