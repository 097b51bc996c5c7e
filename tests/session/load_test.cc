// A long job, in small. KAON_LOAD=full gives the sizes in docs/robustness.md.
#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <thread>

#include "support/networks.h"

// A sanitizer has its own heap. NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace kaon::test {
namespace {

// The C library counts the small blocks that it keeps for reuse as in use.
constexpr std::int64_t kCachedBytes = 128 << 10;

std::int64_t count_for(std::int64_t quick, std::int64_t full) {
  const char* size = std::getenv("KAON_LOAD");  // NOLINT(concurrency-mt-unsafe)
  return size != nullptr && size == std::string_view("full") ? full : quick;
}

std::int64_t heap_bytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
  }
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

std::int64_t open_files() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

struct Call {
  Event event;
  std::vector<Input> inputs = event.inputs();
  std::string expected{};
};

// The output's bits, or the error's message.
template <class Runner>
std::string outcome_of(Runner& runner, const Call& call) {
  try {
    return bits_of(runner.run(call.inputs)[0]);
  } catch (const Error& error) {
    return std::string("error: ") + error.what();
  }
}

// Sizes from 0 to 4, two large ones, and four kinds of error, one of them in the middle of a run.
std::vector<Call> make_calls(const Network& graph) {
  std::vector<Call> calls;
  for (const std::int64_t size : {0, 1, 2, 3, 4, 37, 150, 3, 3, 3, 3}) calls.push_back({graph.event(size)});
  calls[7].event.tensors[2].tensor.mutable_values<std::int64_t>()[11] = 3;
  calls[8].inputs.pop_back();
  calls[9].inputs[0].tensor = calls[9].inputs[1].tensor;
  calls[10].inputs[1].tensor = calls[2].inputs[1].tensor;
  const Session alone = graph.load();
  for (Call& call : calls) call.expected = outcome_of(alone, call);
  return calls;
}

// One call in 500 is large, and one in 50 fails. Returns how many went wrong.
template <class Runner>
std::int64_t call_at_random(Runner& runner, const std::vector<Call>& calls, std::int64_t count,
                            std::uint64_t seed) {
  const Tensor draws = Random(seed).indices({count}, 1000);
  return std::ranges::count_if(draws.values<std::int64_t>(), [&](std::int64_t draw) {
    const Call& call = calls[draw < 2 ? 5 + draw : (draw < 22 ? 7 + draw % 4 : draw % 5)];
    return outcome_of(runner, call) != call.expected;
  });
}

TEST(Load, EightThreadsGetOneThreadsBitsInFlatMemory) {
  constexpr int kThreads = 8, kRounds = 10;
  const std::int64_t share = count_for(24'000, 10'000'000) / kThreads / kRounds;
  const Network& graph = network("message_passing");
  const std::vector<Call> calls = make_calls(graph);
  for (std::size_t i = 0; i < calls.size(); ++i)
    ASSERT_EQ(calls[i].expected.starts_with("error: "), i >= 7) << i;

  // Half of the threads have a context, and the others borrow the session's, which come and go.
  const Session session = graph.load();
  const std::int64_t without_contexts = heap_bytes();
  std::vector<Context> contexts;
  for (int i = 0; i < kThreads / 2; ++i) contexts.emplace_back(session).run(calls[6].inputs);
  const std::int64_t at_first = heap_bytes(), borrowed = at_first - without_contexts;

  std::cout << "heap after each round, in KiB:";
  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (std::size_t i = 0; i < kThreads; ++i) {
      threads.emplace_back([&, i, seed = i * kRounds + round] {
        EXPECT_EQ(i < contexts.size() ? call_at_random(contexts[i], calls, share, seed)
                                      : call_at_random(session, calls, share, seed),
                  0);
      });
    }
    threads.clear();
    std::cout << ' ' << heap_bytes() / 1024 << std::flush;
    EXPECT_LE(heap_bytes(), at_first + borrowed + kCachedBytes) << "round " << round;
  }
  std::cout << '\n';
}

// Loads each network in turn, with and without threads of its own, and fails to load a part of it.
void use_sessions(const std::vector<std::string>& models, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    const std::size_t which = i % models.size();
    const auto bytes = std::as_bytes(std::span(models[which]));
    const Session session(bytes, {.threads = i % 3 == 0 ? 3 : 1, .profile = i % 4 == 0});
    const Event event = networks()[which].event(2);
    EXPECT_TRUE(bits_of(session.run(event.inputs())[0]) == bits_of(Context(session).run(event.inputs())[0]));
    EXPECT_THROW(Session(bytes.first(bytes.size() / 2)), Error);
  }
}

TEST(Load, SessionsLeaveNothingBehind) {
  std::vector<std::string> models;
  for (const Network& each : networks()) {
    ModelWriter writer;
    models.push_back(writer.bytes(each.write(writer)));
  }
  // On a thread, whose cached blocks go back to the heap when it ends.
  const auto use = [&](std::int64_t count) { std::jthread(use_sessions, std::cref(models), count); };
  use(20);
  const std::int64_t heap = heap_bytes(), files = open_files();
  use(count_for(60, 10'000));
  std::cout << "the heap grew by " << heap_bytes() - heap << " bytes\n";
  EXPECT_LE(heap_bytes() - heap, 8 << 10);
  EXPECT_EQ(open_files(), files);
}

}  // namespace
}  // namespace kaon::test
