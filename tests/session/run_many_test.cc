#include <gmock/gmock.h>

#include <deque>

#include "support/networks.h"

namespace kaon::test {
namespace {

class RunMany : public testing::TestWithParam<Network> {
 protected:
  RunMany() {
    for (const std::int64_t size : {9, 33, 8, 70, 9, 21}) {
      inputs.push_back(events.emplace_back(GetParam().event(size)).inputs());
    }
  }

  std::deque<Event> events;
  std::vector<std::vector<Input>> inputs;
};

TEST_P(RunMany, GivesEachEventTheBitsOfASingleCall) {
  const Session single = GetParam().load();
  for (const int threads : {1, 3}) {
    const auto results = GetParam().load({.threads = threads}).run_many(inputs);
    ASSERT_EQ(results.size(), inputs.size());
    for (std::size_t event = 0; event < inputs.size(); ++event) {
      const Tensor expected = std::move(single.run(inputs[event])[0]);
      EXPECT_EQ(results[event][0].shape(), expected.shape());
      EXPECT_EQ(bits_of(results[event][0]), bits_of(expected));
    }
  }
}

TEST_P(RunMany, NamesTheFirstEventThatFails) {
  inputs[2].clear();
  inputs[3].clear();
  const Session session = GetParam().load({.threads = 3});
  EXPECT_THAT([&] { session.run_many(inputs); },
              testing::ThrowsMessage<Error>(testing::StartsWith("event 2: missing input")));
  EXPECT_THAT(session.run_many(std::span(inputs).first(0)), testing::IsEmpty());
}

TEST_P(RunMany, AsksTheHostForItsThreads) {
  std::vector<int> counts;
  const auto in_turn = [&](int count, const std::function<void(int)>& task) {
    counts.push_back(count);
    for (int index = 0; index < count; ++index) task(index);
  };
  GetParam().load({.threads = 4, .parallel_for = in_turn}).run_many(inputs);
  EXPECT_EQ(counts.at(0), 4);
}

INSTANTIATE_TEST_SUITE_P(Networks, RunMany,
                         testing::Values(network("classifier"), network("edge_convolution")),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kaon::test
