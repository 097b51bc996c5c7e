// Uses the typed interface of generated models as a host would. It prints what fails.
#include <atomic>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "particle_flow.cc"
#include "square.cc"
#include "variants.cc"

#define EXPECT(condition) ((condition) || std::printf("line %d: %s\n", __LINE__, #condition))

// The library's buffers come from posix_memalign, and show in scratch_bytes().
std::atomic<int> allocations = 0;
void* operator new(std::size_t size) { return ++allocations, std::malloc(size); }
void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, std::size_t) noexcept { std::free(data); }

std::vector<float> event(std::int64_t elements) {
  std::vector<float> features(elements * 17);
  for (std::size_t i = 0; i < features.size(); ++i) features[i] = static_cast<float>(i % 13) / 8;
  return features;
}

std::vector<float> copy(std::span<const float> values) { return {values.begin(), values.end()}; }

template <class Call>
std::string error_of(const Call& call) try {
  call();
  return "";
} catch (const kaon::Error& error) {
  return error.what();
}

int main() {
  const particle_flow::Session session;
  particle_flow::Workspace workspace;
  std::vector<std::vector<float>> expected;
  for (std::int64_t n = 40; n >= 0; --n) {
    const std::vector<float> features = event(n);
    const kaon::TensorView tensor(features, {n, 17});
    expected.insert(expected.begin(), copy(session.run(workspace, {&tensor, 1})[1].values<float>()));
    const std::size_t bytes = workspace.scratch_bytes();
    allocations = 0;
    const auto [classes, momenta] = session.infer(workspace, features, n);
    EXPECT(allocations == 0 && workspace.scratch_bytes() == bytes);
    EXPECT(classes.shape[0] == n && std::ssize(classes) == n * classes.shape[1]);
    EXPECT(copy(momenta) == expected[0]);
  }

  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      particle_flow::Workspace own;
      std::fesetround(FE_UPWARD);
      for (std::int64_t n = thread; n <= 40; n += 3) EXPECT(copy(session.infer(own, event(n), n).momenta) == expected[n]);
      EXPECT(std::fegetround() == FE_UPWARD);
    });
  }
  threads.clear();

  const std::vector<float> three = event(3);
  for (int again = 0; again < 2; ++again) {
    EXPECT(error_of([&] { session.infer(workspace, three, 4); }) ==
           "input 'elements' has 51 elements, expected 68 for shape [4, 17]");
    EXPECT(error_of([&] { session.infer(workspace, three, -3); }) == "shape [-3, 17] has a negative size");
    EXPECT(error_of([&] { session.infer(workspace, event(2), 3); }).starts_with("input 'elements' has 34"));
    EXPECT(error_of([&] { session.infer(workspace, three, INT64_MAX); }).ends_with("too many elements"));
    EXPECT(copy(session.infer(workspace, three, 3).momenta) == expected[3]);
  }

  // A workspace may change its model, and outlives a session. An output may be the next input.
  std::span<const float> state = square::Session().infer(workspace, std::array{1.0F, 1.0F, 1.0F, 0.0F}).y;
  EXPECT(copy(state) == (std::vector<float>{2, 1, 1, 1}));
  const square::Session square;
  square::Workspace other;
  for (int turn = 0; turn < 2; ++turn) state = square.infer(other, state).y;
  EXPECT(copy(state) == (std::vector<float>{34, 21, 21, 13}));

  // An input that declares no rank comes with its shape.
  const variants::Session varying;
  const std::vector<float> rows(20, 1.0F);
  const std::array<std::int64_t, 1> axes{1};
  varying.infer(other, rows, axes, {5, 4});
  allocations = 0;
  const auto [sums] = varying.infer(other, rows, axes, {5, 4});
  EXPECT(allocations == 0 && sums.shape == kaon::Shape{5} && sums.size() == 5 && sums[0] == sums[4]);
  EXPECT(error_of([&] { varying.infer(other, rows, axes, {4, 4}); }).starts_with("input 'x' has 20 elements"));
}
