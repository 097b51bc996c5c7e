#include "base/ledger.h"

#include <gmock/gmock.h>

#include <cmath>

namespace kaon {
namespace {

class Ledgers : public testing::Test {
 protected:
  Ledgers() {
    ledger.add_steps({{.operation = "Dense", .nodes = {{"Gemm", "layer", "p", 0}, {"Relu", "", "q\n", 1}}},
                      {.operation = "Copy"}});
  }

  void add_call(Ticks first, Ticks second) {
    const Ledger::Sample samples[] = {{first, {600, 40}}, {second, {0, 8}}};
    ledger.add_run(0, samples);
    ledger.add_call(0, first + second + 5);
  }

  Ledger ledger;
};

TEST_F(Ledgers, GiveTheMeanAndItsError) {
  for (const Ticks ticks : {20, 40, 60}) add_call(ticks, 120);
  const Profile profile = ledger.read();
  const double tick = seconds_per_tick();
  ASSERT_EQ(profile.steps.size(), 2);
  const StepProfile &copy = profile.steps[0], &dense = profile.steps[1];
  EXPECT_EQ(copy.number, 1);
  EXPECT_EQ(copy.error, 0);
  EXPECT_EQ(dense.calls, 3);
  EXPECT_DOUBLE_EQ(dense.mean, 40 * tick);
  EXPECT_DOUBLE_EQ(dense.error, 20 / std::sqrt(3.0) * tick);
  EXPECT_DOUBLE_EQ(dense.share, 0.25);
  EXPECT_EQ(dense.flops, 600);
  EXPECT_DOUBLE_EQ(profile.call.mean, 165 * tick);
  EXPECT_DOUBLE_EQ(profile.step_seconds, 160 * tick);
  EXPECT_EQ(profile.operators[1].op_types, "Gemm+Relu");
}

TEST_F(Ledgers, NumberLaterPlansOnAndLeaveOutWhatNeverRan) {
  EXPECT_EQ(ledger.add_steps({{.operation = "Map"}, {.group = 1, .operation = "Reduce"}}), 2);
  const Ledger::Sample sample{7};
  ledger.add_run(3, {&sample, 1});
  const Profile profile = ledger.read();
  ASSERT_EQ(profile.steps.size(), 1);
  EXPECT_EQ(profile.steps[0].operation, "Reduce");
  EXPECT_EQ(profile.steps[0].group, 3);
}

TEST_F(Ledgers, PrintAsATable) {
  using testing::HasSubstr;
  add_call(300, 100);
  EXPECT_THAT(to_table(ledger.read()), HasSubstr("0  Dense      Gemm 'layer', Relu 'q\\x0a'\n"));
  EXPECT_THAT(to_table(ledger.read(), 1), HasSubstr("\nand 1 more, with 25.0%\n"));
  ledger.reset();
  EXPECT_EQ(to_table(ledger.read()), "no calls\n");
}

}  // namespace
}  // namespace kaon
