// What a host may do around a session.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <future>

#include "flow/model_writer.h"
#include "support/networks.h"

namespace kaon::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// The exit status of a child that runs `work`.
int in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(work() ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST(Hosts, SkippedTasksAreAnError) {
  const Session session = network("classifier").load({.threads = 2, .parallel_for = [](int, const auto&) {}});
  const Event event = network("classifier").event(2000);
  const std::vector<std::vector<Input>> events(2, event.inputs());
  EXPECT_THAT([&] { session.run(event.inputs()); },
              ThrowsMessage<Error>(HasSubstr("without running its tasks")));
  EXPECT_THAT([&] { session.run_many(events); },
              ThrowsMessage<Error>(HasSubstr("without running its tasks")));
}

TEST(Hosts, OutputBuffersMustNotOverlap) {
  Context context(load(graph({declare("x", DataType::Float32, {4})},
                             {node("Neg", {"x"}, {"a"}), node("Abs", {"x"}, {"b"})},
                             {declare("a", DataType::Float32, {4}), declare("b", DataType::Float32, {4})})));
  const std::array<float, 4> x{1, -2, 3, -4};
  std::array<float, 8> room{};
  const auto run_with_second_at = [&](std::size_t start) {
    std::array<OutputBuffer, 2> buffers{
        {{DataType::Float32, room.data(), 4}, {DataType::Float32, &room[start], 4}}};
    context.run(std::array{Input{"x", {x, {4}}}}, buffers);
  };
  EXPECT_THAT([&] { run_with_second_at(3); }, ThrowsMessage<Error>(HasSubstr("'a' overlaps that for 'b'")));
  run_with_second_at(4);
  EXPECT_THAT(room, testing::ElementsAre(-1, 2, -3, 4, 1, 2, 3, 4));
}

TEST(Fork, ASessionWorksAndEndsInTheChild) {
  const Event event = network("classifier").event(900);
  auto session = std::make_unique<Session>(network("classifier").load({.threads = 3}));
  const std::string expected = bits_of(session->run(event.inputs())[0]);
  EXPECT_EQ(in_child([&] {
              const bool agrees = bits_of(session->run(event.inputs())[0]) == expected;
              session.reset();
              return agrees;
            }),
            0);
}

TEST(Fork, AChildRunsAsynchronously) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "TSan cannot follow a thread that is started after a fork";
#endif
  auto context = std::make_unique<Context>(network("classifier").load());
  const Event event = network("classifier").event(1);
  const auto run = [&] {
    std::array<float, 2> scores{};
    OutputBuffer output(scores);
    std::promise<void> ended;
    context->run_async(event.inputs(), {&output, 1}, [&](const std::exception_ptr&) { ended.set_value(); });
    ended.get_future().wait();
    return scores;
  };
  const std::array<float, 2> expected = run();
  EXPECT_EQ(in_child([&] {
              const bool agrees = run() == expected;
              context.reset();
              return agrees;
            }),
            0);
}

TEST(Fork, ChildrenDrawOtherRandomNumbers) {
  ModelWriter writer;
  const Session session = writer.load(writer.op("RandomUniformLike", {writer.input("x", {4})}));
  const Tensor x = Random(1).floats({4});
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(in_child([&] { return write(ends[1], session.run({{"x", x}})[0].data(), 16) == 16; }), 0);
  std::string drawn(16, 0);
  ASSERT_EQ(read(ends[0], drawn.data(), 16), 16);
  EXPECT_NE(bits_of(session.run({{"x", x}})[0]), drawn);
  for (const int end : ends) close(end);
}

}  // namespace
}  // namespace kaon::test
