// Runs a call's tasks on oneTBB, in the caller's arena. Only a program that includes this links TBB.
//
//   kaon::Session session("model.onnx", {.threads = 4, .parallel_for = kaon::tbb_parallel_for});
#pragma once

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <functional>

namespace kaon {

inline void tbb_parallel_for(int count, const std::function<void(int)>& task) {
  // Isolated, so that a thread that waits here does not start on another event with this one's context.
  // In a group of its own, so that no task is skipped when another event fails.
  tbb::task_group_context group(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, count, task, tbb::simple_partitioner(), group); });
}

}  // namespace kaon
