#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

#include "base/fail.h"

namespace kaon::gpu {

// A shared library that is opened when a GPU is first asked for, and never closed.
class Library {
 public:
  // The first of `names` that opens. `purpose` tells the user what to install.
  Library(const std::vector<std::string>& names, std::string_view purpose) {
    std::string reason;
    for (const std::string& name : names) {
      handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
      if (reason.empty()) reason = dlerror();  // NOLINT(concurrency-mt-unsafe)
    }
    fail(ErrorCode::Device, "cannot load ", purpose, ": ", reason);
  }

  template <class Function>
  Function* find(const char* name) const {
    void* function = dlsym(handle_, name);
    if (function == nullptr) fail(ErrorCode::Device, "a GPU library is too old: it lacks ", name);
    return reinterpret_cast<Function*>(function);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace kaon::gpu
