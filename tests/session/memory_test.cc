#include <gmock/gmock.h>

#include "support/allocations.h"
#include "support/networks.h"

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
    const std::int64_t before = allocations();
    context.run(inputs, {&output, 1});
    EXPECT_EQ(allocations(), before) << size;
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

TEST(Scratch, OfOneHugeEventIsFreed) {
  const Network& graph = network("message_passing");
  const Event huge = graph.event(100'000), small = graph.event(10);
  Context context(graph.load());
  const std::string expected = bits_of(context.run(small.inputs())[0]);
  const std::size_t modest = context.scratch_bytes();
  context.run(huge.inputs());
  ASSERT_GT(context.scratch_bytes(), 30'000'000);
  for (int run = 0; run < 200; ++run) ASSERT_EQ(bits_of(context.run(small.inputs())[0]), expected);
  EXPECT_EQ(context.scratch_bytes(), modest);
}

TEST(Scratch, IsKeptWhileHugeEventsRecur) {
  ModelWriter writer;
  const std::string x = writer.input("x", {-1, 64});
  Context context(writer.load(
      writer.op("Sub", {writer.op("Exp", {x}), writer.op("ReduceMax", {writer.op("Exp", {x})})})));
  const Tensor huge = Random(1).floats({100'000, 64}), small = Random(1).floats({1, 64});
  context.run({{"x", huge}});
  const std::size_t scratch = context.scratch_bytes();
  ASSERT_GT(scratch, 20'000'000);
  for (int run = 1; run < 350; ++run) {
    context.run({{"x", run % 90 == 0 ? huge : small}});
    ASSERT_EQ(context.scratch_bytes(), scratch) << run;
  }
}

TEST(MemoryLimit, HoldsScratchAndOutputs) {
  for (const auto& [name, size] : {std::pair("message_passing", 10'000), std::pair("classifier", 200'000)}) {
    Context context(network(name).load({.memory_limit = 1'000'000}));
    const Event huge = network(name).event(size), small = network(name).event(10);
    const std::string expected = bits_of(context.run(small.inputs())[0]);
    EXPECT_THAT([&] { context.run(huge.inputs()); },
                testing::Throws<Error>(testing::AllOf(
                    testing::Property(&Error::code, ErrorCode::OutOfMemory),
                    testing::Property(&Error::what, testing::HasSubstr("the limit is 1000000")))));
    EXPECT_EQ(bits_of(context.run(small.inputs())[0]), expected);
  }
}

}  // namespace
}  // namespace kaon::test
