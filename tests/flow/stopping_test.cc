// The ways to end a Loop from outside.
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "flow/model_writer.h"
#include "kaon/c_api.h"

namespace kaon::test {
namespace {

using enum DataType;
using testing::Property;
using testing::Throws;

constexpr std::int64_t kForever = INT64_MAX;
constexpr std::int64_t kThree = 3;

// Negates `count` so many times.
std::string negations() {
  const std::string go = declare("go", Bool, {});
  const std::string body = graph({declare("i", Int64, {}), go, declare("v", Int64, {})},
                                 {node("Neg", {"v"}, {"next"})}, {go, declare("next", Int64, {})});
  return graph({declare("count", Int64, {})},
               {node("Loop", {"count", "", "count"}, {"last"}, {attribute("body", body)})},
               {declare("last", Int64, {})});
}

std::vector<Input> times(const std::int64_t& count) { return {{"count", {&count, {}}}}; }

struct Enough : std::exception {};

TEST(Stopping, AnotherThreadCancelsAContext) {
  Context context(load(negations()));
  std::thread other([&] { context.cancel(); });
  EXPECT_THAT([&] { context.run(times(kForever)); },
              Throws<Error>(Property(&Error::code, ErrorCode::Cancelled)));
  other.join();
  context.resume();
  EXPECT_EQ(context.run(times(kThree))[0].values<std::int64_t>()[0], -3);
}

TEST(Stopping, AnotherThreadCancelsAContextInC) {
  const std::string bytes = model_of(negations());
  KaonSession* session = nullptr;
  KaonContext* context = nullptr;
  std::int64_t count = kForever;
  ASSERT_EQ(kaon_session_from_bytes(bytes.data(), bytes.size(), nullptr, &session), nullptr);
  ASSERT_EQ(kaon_context_create(session, &context), nullptr);
  ASSERT_EQ(kaon_context_set_input(context, "count", KAON_INT64, &count, nullptr, 0), nullptr);
  std::thread other(kaon_context_cancel, context);
  KaonError* error = kaon_context_run(context);
  other.join();
  EXPECT_EQ(kaon_error_code(error), KAON_CANCELLED);
  kaon_context_resume(context);
  count = 3;
  ASSERT_EQ(kaon_context_run(context), nullptr);
  EXPECT_EQ(*static_cast<const std::int64_t*>(kaon_tensor_data(kaon_context_output(context, 0))), -3);
  kaon_error_free(error);
  kaon_context_free(context);
  kaon_session_free(session);
}

TEST(Stopping, TheNewestWatchIsAskedBeforeEachIterationAndEachEvent) {
  const Session session = load(negations());
  int checks = 0;
  const Watch counting([&] { ++checks; });
  {
    const Watch stopping([] { throw Enough(); });
    EXPECT_THROW(session.run(times(kForever)), Enough);
  }
  session.run(times(kThree));
  EXPECT_EQ(checks, 3);
  session.run_many(std::vector(2, times(kThree)));
  EXPECT_EQ(checks, 3 + 2 * (1 + 3));
}

TEST(Stopping, TheCallerOfRunManyKeepsWatchWhileAnotherThreadLoops) {
  const Session session = load(negations(), {.threads = 3});
  const std::thread::id caller = std::this_thread::get_id();
  for (int round = 0; round < 3; ++round) {
    int callers_checks = 0;
    std::atomic<bool> noticed = false;
    const Watch watch([&] {
      // More than the short event makes.
      if (std::this_thread::get_id() == caller && ++callers_checks > 4) noticed = true;
      if (noticed) throw Enough();
    });
    EXPECT_THROW(session.run_many(std::vector{times(kThree), times(kForever)}), Enough);
  }
}

}  // namespace
}  // namespace kaon::test
