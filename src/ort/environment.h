#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "kaon/session.h"
#include "ort/memory.h"

namespace kaon::ort {

// Where messages go. Without a function that is the standard error stream.
struct Log {
  OrtLoggingFunction function = nullptr;
  void* parameter = nullptr;
  int level = ORT_LOGGING_LEVEL_WARNING;
  std::string id;

  // Points the engine's messages here.
  void receive_from(SessionOptions& options) const;
};

}  // namespace kaon::ort

struct OrtEnv {
  kaon::ort::Log log;
  // Shared by the sessions that have no threads of their own.
  int threads = 1;
  kaon::ParallelFor parallel_for;

  // The allocator that the host has registered for such memory, or null.
  OrtAllocator* allocator_for(const OrtMemoryInfo& memory) const;

  mutable std::recursive_mutex mutex;  // for the allocators and the log's level
  std::vector<OrtAllocator*> allocators;
};
