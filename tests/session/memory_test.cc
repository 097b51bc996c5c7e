#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "support/networks.h"

namespace {

std::atomic<std::int64_t> allocations{0};

}  // namespace

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace kaon::test {
namespace {

using Memory = testing::TestWithParam<Network>;

TEST_P(Memory, AWarmContextAllocatesNothing) {
  Context context(GetParam().load());
  std::vector<float> room(1 << 16);
  OutputBuffer output(room);
  context.run(GetParam().event(150).inputs(), {&output, 1});
  const std::size_t scratch = context.scratch_bytes();
  for (const std::int64_t size : {1, 0, 77, 150}) {
    const Event event = GetParam().event(size);
    const std::vector<Input> inputs = event.inputs();
    const std::int64_t before = allocations;
    context.run(inputs, {&output, 1});
    EXPECT_EQ(allocations, before) << size;
    EXPECT_EQ(context.scratch_bytes(), scratch) << size;
  }
}

INSTANTIATE_TEST_SUITE_P(Networks, Memory, testing::ValuesIn(networks()), testing::PrintToStringParamName());

TEST(Scratch, GrowsLinearlyUnderAttention) {
  const auto scratch_at = [](std::int64_t size) {
    Context context(network("transformer").load());
    context.run(network("transformer").event(size).inputs());
    return context.scratch_bytes();
  };
  EXPECT_LE(scratch_at(800), 4 * scratch_at(200));
}

TEST(Scratch, IsOneTileForAChainOfLayers) {
  Context context(network("classifier").load());
  context.run(network("classifier").event(5000).inputs());
  EXPECT_LT(context.scratch_bytes(), 200'000);
}

}  // namespace
}  // namespace kaon::test
