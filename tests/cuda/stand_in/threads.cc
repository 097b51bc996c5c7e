#include "threads.h"

#include <ucontext.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

constexpr unsigned kWarp = 32, kMostThreads = 256, kMostShared = 32;

struct Meeting {
  unsigned present = 0;
  unsigned round = 0;
};

struct Warp {
  Meeting meeting;
  // A lane may start the next exchange before the others have read this one.
  std::array<std::array<char, kWarp * kMostShared>, 2> boards;
};

struct Thread {
  ucontext_t context;
  std::vector<char> stack = std::vector<char>(64 << 10);
  const Meeting* awaited;
  unsigned awaited_round;
  bool finished;
};

struct Launch {
  void (*kernel)(const void*);
  const void* arguments;
  unsigned threads;
  unsigned group;
  unsigned thread;
  Meeting everyone;
  std::array<Warp, kMostThreads / kWarp> warps;
  ucontext_t scheduler;
} launch;

std::array<Thread, kMostThreads> threads;

void meet(Meeting& meeting, unsigned count) {
  if (++meeting.present == count) {
    meeting = {0, meeting.round + 1};
    return;
  }
  Thread& self = threads[launch.thread];
  self.awaited = &meeting;
  self.awaited_round = meeting.round;
  swapcontext(&self.context, &launch.scheduler);
}

void start() {
  launch.kernel(launch.arguments);
  threads[launch.thread].finished = true;
}

// Each thread runs as far as it can before the next starts, so a missing barrier shows as a wrong value.
void run_group() {
  for (unsigned i = 0; i < launch.threads; ++i) {
    Thread& thread = threads[i];
    thread.awaited = nullptr;
    thread.finished = false;
    getcontext(&thread.context);
    thread.context.uc_stack = {thread.stack.data(), 0, thread.stack.size()};
    thread.context.uc_link = &launch.scheduler;
    makecontext(&thread.context, start, 0);
  }
  for (unsigned left = launch.threads; left > 0;) {
    bool moved = false;
    for (launch.thread = 0; launch.thread < launch.threads; ++launch.thread) {
      Thread& thread = threads[launch.thread];
      if (thread.finished || (thread.awaited != nullptr && thread.awaited->round == thread.awaited_round))
        continue;
      swapcontext(&launch.scheduler, &thread.context);
      left -= threads[launch.thread].finished ? 1 : 0;
      moved = true;
    }
    if (moved) continue;
    std::fputs("a kernel's threads wait at different barriers\n", stderr);
    std::abort();
  }
}

}  // namespace

unsigned stand_in_group() { return launch.group; }
unsigned stand_in_thread() { return launch.thread; }
void stand_in_barrier() { meet(launch.everyone, launch.threads); }

void stand_in_share(const void* mine, void* all, unsigned bytes) {
  Warp& warp = launch.warps[launch.thread / kWarp];
  char* board = warp.boards[warp.meeting.round % 2].data();
  std::memcpy(board + launch.thread % kWarp * bytes, mine, bytes);
  meet(warp.meeting, kWarp);
  std::memcpy(all, board, kWarp * bytes);
}

void stand_in_run(void (*kernel)(const void*), const void* arguments, unsigned groups,
                  unsigned thread_count) {
  launch.kernel = kernel;
  launch.arguments = arguments;
  launch.threads = thread_count;
  for (launch.group = 0; launch.group < groups; ++launch.group) run_group();
}
