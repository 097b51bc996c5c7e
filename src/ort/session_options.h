#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "ort/environment.h"

namespace kaon::ort {

// Keys that Kaon does not know are kept, and have no effect.
struct Entries : std::map<std::string, std::string, std::less<>> {
  // Null if there is none.
  const char* lookup(std::string_view key) const {
    const auto found = find(key);
    return found != end() ? found->second.c_str() : nullptr;
  }
  std::string_view value_or(std::string_view key, std::string_view otherwise) const {
    return contains(key) ? lookup(key) : otherwise;
  }
  void set(std::string_view key, std::string_view value) { (*this)[std::string(key)] = value; }
};

}  // namespace kaon::ort

struct OrtCUDAProviderOptionsV2 {
  int device = 0;
  std::optional<void*> stream;  // the host's
};

struct OrtSessionOptions {
  int threads = 0;
  bool uses_shared_threads = false;
  std::optional<std::string> profile_prefix;
  bool wants_optimized_model = false;
  kaon::ort::Log log{.level = -1};  // what is not set here is the environment's
  kaon::ort::Entries entries;
  std::map<std::string, std::int64_t> axis_sizes;
  std::optional<OrtCUDAProviderOptionsV2> cuda;

  kaon::SessionOptions for_engine(const OrtEnv& environment) const;
};
