#include <gmock/gmock.h>

#include <optional>

#include "support/networks.h"

namespace kaon::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Errors, TheFirstBadIndexIsNamedOnAnyNumberOfThreads) {
  const Network& graph = network("message_passing");
  const Event good = graph.event(900);
  Event bad = graph.event(900);
  bad.tensors[2].tensor.mutable_values<std::int64_t>()[2000] = 900;
  bad.tensors[2].tensor.mutable_values<std::int64_t>()[2900] = -5000;
  const std::string expected = bits_of(graph.load().run(good.inputs())[0]);
  for (const int threads : {1, 4}) {
    Context context(graph.load({.threads = threads}));
    EXPECT_THAT([&] { context.run(bad.inputs()); },
                ThrowsMessage<Error>(HasSubstr("index 900 is out of range for an axis of size 900")));
    EXPECT_TRUE(bits_of(context.run(good.inputs())[0]) == expected);
  }
}

TEST(Errors, AnOutputBufferMustFitAndStandApart) {
  Context context(network("classifier").load());
  std::vector<float> x(4 * 19), small(7);
  std::vector<double> wide(8);
  const Input input{"x", {x, {4, 19}}};
  const auto run_into = [&](OutputBuffer buffer) { context.run({&input, 1}, {&buffer, 1}); };
  EXPECT_THAT([&] { run_into(OutputBuffer(small)); },
              ThrowsMessage<Error>(HasSubstr("too few for shape [4, 2]")));
  EXPECT_THAT([&] { run_into(OutputBuffer(wide)); }, ThrowsMessage<Error>(HasSubstr("expected float32")));
  EXPECT_THAT([&] { run_into(OutputBuffer(x)); }, ThrowsMessage<Error>(HasSubstr("overlaps input 'x'")));
}

}  // namespace
}  // namespace kaon::test
