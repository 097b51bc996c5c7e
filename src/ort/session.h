#pragma once

#include "base/idle_pool.h"
#include "kaon/session.h"
#include "ort/call_runner.h"
#include "ort/profile_file.h"
#include "ort/session_options.h"
#include "ort/task_queue.h"

struct OrtSession {
 public:
  OrtSession(kaon::Session loaded, const OrtEnv& environment, const OrtSessionOptions& given,
             kaon::Logger logger);

  // Any number of threads may call these at once.
  void run(const kaon::ort::Call& call);
  void run_async(const kaon::ort::Call& call, RunAsyncCallbackFn callback, void* user_data);
  // For the runs that have returned before the GPU had finished.
  void wait();
  // Throws for GPU memory, unless the session runs on a GPU.
  void require(const OrtMemoryInfo& memory) const;

  const kaon::Session engine;
  const OrtSessionOptions options;
  kaon::ort::ProfileFile profile_file;

 private:
  kaon::ort::Resources resources_;
  kaon::IdlePool<kaon::ort::CallRunner> runners_;
  kaon::ort::TaskQueue queue_;  // last, since it finishes its runs when it is destroyed
};
