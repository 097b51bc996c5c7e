#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <set>

#include "kaon/trace.h"
#include "support/networks.h"

namespace kaon::test {
namespace {

using Diagnostics = testing::TestWithParam<Network>;

TEST_P(Diagnostics, AProfileChangesNoBitAndNamesEveryProduct) {
  const Event event = GetParam().event(40);
  std::set<std::int64_t> products;
  SessionOptions options;
  options.tracer = [&](const TracedValue& value) {
    if (value.node.op_type == "MatMul" || value.node.op_type == "Conv") products.insert(value.node.position);
  };
  GetParam().load(options).run(event.inputs());
  ASSERT_FALSE(products.empty());

  options = {};
  options.profile = true;
  const Session session = GetParam().load(options);
  EXPECT_EQ(bits_of(Context(session).run(event.inputs())[0]),
            bits_of(GetParam().load().run(event.inputs())[0]));
  for (const StepProfile& step : session.profile().steps) {
    for (const ModelNode& node : step.nodes) products.erase(node.position);
  }
  EXPECT_TRUE(products.empty());
}

TEST_P(Diagnostics, BuffersThatLiveTogetherDoNotOverlap) {
  SessionOptions options;
  options.profile = true;
  const Session session = GetParam().load(options);
  session.run(GetParam().event(40).inputs());
  const MemoryPlan memory = session.profile().memory;
  EXPECT_GT(memory.arena_bytes + memory.tile_bytes, 0);
  for (const MemoryPlan::Buffer& a : memory.buffers) {
    EXPECT_LE(a.offset + a.bytes, memory.arena_bytes);
    for (const MemoryPlan::Buffer& b : memory.buffers) {
      if (&a == &b || a.last_step < b.first_step || b.last_step < a.first_step) continue;
      EXPECT_TRUE(a.offset + a.bytes <= b.offset || b.offset + b.bytes <= a.offset);
    }
  }
}

// What bisection relies on.
TEST_P(Diagnostics, RewritesMayStopAnywhere) {
  const Event event = GetParam().event(9);
  const std::vector<Tensor> expected = GetParam().load().run(event.inputs());
  for (int limit = 0, asked = 1; limit <= asked; limit += 1 + limit / 4) {
    asked = 0;
    SessionOptions options;
    options.allow_rewrite = [&](const Rewrite& /*rewrite*/) { return asked++ < limit; };
    EXPECT_TRUE(compare(GetParam().load(options).run(event.inputs())[0], expected[0]).within(1e-4)) << limit;
  }
}

INSTANTIATE_TEST_SUITE_P(Networks, Diagnostics, testing::ValuesIn(networks()),
                         testing::PrintToStringParamName());

TEST(NonFiniteValues, AreCountedByKind) {
  const std::vector<float> values{1, NAN, -std::numeric_limits<float>::infinity(), NAN};
  const NonFinite counts = count_non_finite({values, {4}});
  EXPECT_EQ(counts.nans, 2);
  EXPECT_EQ(counts.infinities, 1);
}

}  // namespace
}  // namespace kaon::test
