#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "kaon/session.h"
#include "ort/call_runner.h"
#include "ort/session_options.h"
#include "ort/task_queue.h"

struct OrtSession {
 public:
  OrtSession(kaon::Session loaded, const OrtEnv& environment, const OrtSessionOptions& given);

  // Any number of threads may call these at once.
  void run(const kaon::ort::Call& call);
  void run_async(const kaon::ort::Call& call, RunAsyncCallbackFn callback, void* user_data);

  const kaon::Session engine;
  const OrtSessionOptions options;

 private:
  OrtAllocator* allocator_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<kaon::ort::CallRunner>> idle_;
  kaon::ort::TaskQueue queue_;  // last, since it finishes its runs when it is destroyed
};
