// A file holds a checksum of the binary, the whole key, and the binary.
#include "gpu/kernel_cache.h"

#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <random>

#include "base/fail.h"

namespace kaon::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int kDigestSize = 16;

std::string digest(std::string_view bytes) {
  return text(std::hex, std::setw(kDigestSize), std::setfill('0'), std::hash<std::string_view>()(bytes));
}

// NOLINTBEGIN(concurrency-mt-unsafe)
fs::path default_folder() {
  if (const char* own = std::getenv("KAON_CACHE_DIR")) return own;
  if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches != nullptr && *caches == '/') {
    return fs::path(caches) / "kaon";
  }
  const char* home = std::getenv("HOME");
  return home == nullptr ? fs::path() : fs::path(home) / ".cache" / "kaon";
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

KernelCache::KernelCache(const std::optional<fs::path>& folder)
    : folder_(folder ? *folder : default_folder()) {}

std::optional<std::string> KernelCache::load(Device& device, Kernel& kernel) const {
  const std::lock_guard lock(kernel.loading);
  if (kernel.loaded) return std::nullopt;
  const std::string key = device.compiler() + kernel.source;
  std::optional<std::string> remarks, binary = find(key);
  if (!binary) {
    binary = device.compile(kernel.source, remarks.emplace());
    store(key, *binary);
  }
  kernel.loaded = device.load(kernel, *binary);
  return remarks;
}

fs::path KernelCache::path_of(const std::string& key) const { return folder_ / (digest(key) + ".kernel"); }

std::optional<std::string> KernelCache::find(const std::string& key) const {
  std::error_code error;
  if (folder_.empty() || !fs::is_regular_file(path_of(key), error)) return std::nullopt;
  const std::string content = text(std::ifstream(path_of(key), std::ios::binary).rdbuf());
  if (content.size() < kDigestSize + key.size() || content.compare(kDigestSize, key.size(), key) != 0) {
    return std::nullopt;
  }
  std::string binary = content.substr(kDigestSize + key.size());
  if (!content.starts_with(digest(binary))) return std::nullopt;
  return binary;
}

void KernelCache::store(const std::string& key, const std::string& binary) const {
  if (folder_.empty()) return;
  std::error_code error;
  fs::create_directories(folder_, error);
  const fs::path path = path_of(key), partial = text(path.string(), '.', std::random_device()());
  std::ofstream file(partial, std::ios::binary);
  file << digest(binary) << key << binary;
  file.close();
  if (file) fs::rename(partial, path, error);
  fs::remove(partial, error);
}

}  // namespace kaon::gpu
