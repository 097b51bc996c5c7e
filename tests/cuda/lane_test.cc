// The CUDA driver layer and Lane, against the recording stand-in. Its device memory is the host's.
#include <gmock/gmock.h>

#include <cstring>
#include <future>
#include <thread>

#include "base/memory.h"
#include "stand_in/stand_in.h"
#include "support/model_writer.h"

namespace kaon {
namespace {

using stand_in::take_calls;
using testing::AnyOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kOutOfMemory = 2, kLaunchFailed = 719;
constexpr std::int64_t kMostRows = 40, kWidth = 6;

SessionOptions on(const char* device) { return {.device = device, .kernel_cache = ""}; }

template <class Action>
std::pair<ErrorCode, std::string> failure_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return {error.code(), error.what()};
  }
  return {ErrorCode::Io, "nothing was thrown"};
}

// softmax(x[picks] * weights), which needs scratch memory twice.
Session load(const SessionOptions& options) {
  test::ModelWriter model;
  const std::string picked =
      model.op("Gather", {model.input("x", {-1, 5}), model.input("picks", {-1}, DataType::Int64)});
  return model.load(model.op("Softmax", {model.op("MatMul", {picked, model.random({5, kWidth}, 1)})}),
                    options);
}

// One lane's tensors, each in an allocation of exactly its size.
struct Event {
  Event(Lane& lane, std::int64_t rows)
      : x(test::Random(rows).floats({rows, 5})),
        picks(test::Random(rows).indices({rows}, rows)),
        inputs{{"x", copy(lane, x)}, {"picks", copy(lane, picks)}},
        output(DataType::Float32, memory.emplace_back(lane.allocate(rows * kWidth * sizeof(float))).get(),
               rows * kWidth) {}

  TensorView copy(Lane& lane, const Tensor& tensor) {
    void* device = memory.emplace_back(lane.allocate(tensor.byte_size())).get();
    lane.upload(device, tensor.data(), tensor.byte_size());
    return {tensor.type(), device, tensor.shape()};
  }

  void expect_right() const {
    const std::vector<Tensor> expected = load({}).run({{"x", x}, {"picks", picks}});
    const auto wanted = expected[0].values<float>(), got = output.view().values<float>();
    EXPECT_THAT(std::vector(got.begin(), got.end()),
                testing::Pointwise(testing::FloatNear(1e-6F), std::vector(wanted.begin(), wanted.end())));
  }

  Tensor x;
  Tensor picks;
  std::vector<std::shared_ptr<void>> memory;
  std::vector<Input> inputs;
  OutputBuffer output;
};

class CudaLane : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(stand_in::pushed_contexts(), 0); }
  void enqueue(Event& which, const Scratch& scratch = {}) {
    lane.enqueue(which.inputs, {&which.output, 1}, scratch);
  }

  int hosts_stream = 0;
  Session session = load(on("cuda"));
  Lane lane{session, &hosts_stream};
  Event event{lane, kMostRows};
};

TEST_F(CudaLane, AWarmRunIsOneLaunchOnTheHostsStream) {
  enqueue(event);
  take_calls();
  stand_in::take_launches();
  enqueue(event);
  EXPECT_THAT(take_calls(), ElementsAre("cuGraphLaunch"));
  EXPECT_THAT(stand_in::take_launches(), ElementsAre(&hosts_stream));
  EXPECT_EQ(lane.traffic().to_device + lane.traffic().from_device, 0);
  event.expect_right();
}

TEST_F(CudaLane, ANewSizeOnlyUpdatesTheGraph) {
  Event smaller(lane, 7);
  enqueue(event);
  take_calls();
  enqueue(smaller);
  EXPECT_THAT(take_calls(), Each(AnyOf("cuGraphExecKernelNodeSetParams_v2", "cuGraphLaunch")));
  smaller.expect_right();
}

TEST_F(CudaLane, TakesNoMemoryBesideTheHostsBlock) {
  const Lane::Needs needs = lane.needs(event.inputs);
  EXPECT_THAT(needs.output_shapes, ElementsAre(Shape{kMostRows, kWidth}));
  const std::shared_ptr<void> block = lane.allocate(needs.scratch_bytes);
  const std::size_t allocations = stand_in::live_allocations();
  for (int run = 0; run < 2; ++run) {
    std::memset(block.get(), 0xff, needs.scratch_bytes);
    enqueue(event, {block.get(), needs.scratch_bytes});
    event.expect_right();
  }
  EXPECT_EQ(stand_in::live_allocations(), allocations);
  EXPECT_EQ(lane.scratch_bytes(), 0);
  EXPECT_THAT(failure_of([&] { enqueue(event, {block.get(), needs.scratch_bytes - 1}); }).second,
              HasSubstr("scratch block"));
}

TEST_F(CudaLane, AsksTheHostsAllocatorOnce) {
  std::vector<std::size_t> requests;
  std::shared_ptr<void> block;
  enqueue(event, {.allocate = [&](std::size_t bytes) {
            return (block = lane.allocate(requests.emplace_back(bytes))).get();
          }});
  EXPECT_THAT(requests, ElementsAre(lane.needs(event.inputs).scratch_bytes));
  event.expect_right();
  EXPECT_EQ(failure_of([&] { enqueue(event, {.allocate = [](std::size_t) { return nullptr; }}); }).first,
            ErrorCode::OutOfMemory);
}

TEST_F(CudaLane, SurvivesFailuresOfTheDriver) {
  stand_in::fail_next("cuMemAlloc_v2", kOutOfMemory);
  EXPECT_EQ(failure_of([&] { enqueue(event); }).first, ErrorCode::OutOfMemory);
  for (const char* function : {"cuGraphAddKernelNode_v2", "cuGraphInstantiateWithFlags", "cuGraphLaunch"}) {
    stand_in::fail_next(function, kLaunchFailed);
    EXPECT_THAT(failure_of([&] { enqueue(event); }), testing::Pair(ErrorCode::Device, HasSubstr(function)));
  }
  Event smaller(lane, 3);
  stand_in::fail_next("cuGraphExecKernelNodeSetParams_v2", kLaunchFailed);
  EXPECT_EQ(failure_of([&] { enqueue(smaller); }).first, ErrorCode::Device);
  enqueue(smaller);
  smaller.expect_right();
}

TEST_F(CudaLane, ReportsABadIndexToTheCallback) {
  const std::int64_t bad = kMostRows;
  lane.upload(event.memory[1].get(), &bad, sizeof bad);
  std::promise<std::exception_ptr> ended;
  lane.run_async(event.inputs, {&event.output, 1}, {},
                 [&](const std::exception_ptr& failure) { ended.set_value(failure); });
  const std::exception_ptr failure = ended.get_future().get();
  ASSERT_TRUE(failure);
  EXPECT_THAT(failure_of([&] { std::rethrow_exception(failure); }).second,
              HasSubstr("index 40 is out of range for an axis of size 40"));
  lane.wait();
}

TEST_F(CudaLane, RefusesAMisalignedTensor) {
  event.inputs[0].tensor = {DataType::Float32, static_cast<char*>(event.memory[0].get()) + 2, {1, 5}};
  EXPECT_THAT(failure_of([&] { enqueue(event); }).second, HasSubstr("not aligned"));
}

TEST(Cuda, LanesRunAtOnceAndFreeEverything) {
  const std::size_t before = stand_in::live_allocations();
  {
    const Session session = load(on("cuda"));
    std::vector<std::jthread> threads;
    for (const std::int64_t rows : {3, 17, 33}) {
      threads.emplace_back([&session, rows] {
        Lane lane(session);
        Event event(lane, rows);
        lane.enqueue(event.inputs, {&event.output, 1});
        lane.wait();
        event.expect_right();
      });
    }
  }
  EXPECT_EQ(stand_in::live_allocations(), before);
}

TEST(Cuda, AWarmRunOnHostMemoryIsOneLaunchAndOneWait) {
  Context context(load(on("auto")));
  const Tensor x = test::Random(1).floats({4, 5}), picks = test::Random(1).indices({9}, 4);
  context.run({{"x", x}, {"picks", picks}});
  take_calls();
  context.run({{"x", x}, {"picks", picks}});
  EXPECT_THAT(take_calls(), ElementsAre("cuGraphLaunch", "cuStreamSynchronize"));
  EXPECT_EQ(context.traffic().to_device, x.byte_size() + picks.byte_size());
  EXPECT_EQ(context.traffic().from_device, 9 * kWidth * sizeof(float));
}

TEST(Cuda, AContextFreesWhatOneHugeEventTook) {
  Context context(load(on("cuda")));
  const Tensor huge(DataType::Float32, {800'000, 5});
  const Tensor x = test::Random(1).floats({4, 5}), picks = test::Random(1).indices({9}, 4);
  context.run({{"x", huge}, {"picks", picks}});
  const std::size_t allocations = stand_in::live_allocations();
  EXPECT_GT(context.scratch_bytes(), huge.byte_size());
  for (int run = 0; run < 2 * MemoryAccount::kRunsPerReview; ++run) context.run({{"x", x}, {"picks", picks}});
  EXPECT_LT(context.scratch_bytes(), huge.byte_size() / 8);
  EXPECT_LE(stand_in::live_allocations(), allocations);
  take_calls();
  for (int run = 0; run < 2 * MemoryAccount::kRunsPerReview; ++run) context.run({{"x", x}, {"picks", picks}});
  EXPECT_THAT(take_calls(), Each(AnyOf("cuGraphLaunch", "cuStreamSynchronize")));
}

TEST(Cuda, FaultyMatrixUnitsStepAside) {
  for (const bool is_faulty : {false, true}) {
    std::string warnings;
    SessionOptions options = on(is_faulty ? "cuda:4" : "cuda:3");
    options.precision = "fp16";
    options.log_level = LogLevel::Warning;
    options.logger = [&](LogLevel, std::string_view message) { warnings += message; };
    EXPECT_EQ(load(options).placement().on_matrix_units, is_faulty ? 0 : 1);
    EXPECT_EQ(warnings.find("fail their check") != std::string::npos, is_faulty);
  }
}

TEST(RunAsync, CallsBackInOrderOnTheCpu) {
  const Session session = load({});
  const Tensor x = test::Random(1).floats({4, 5}), picks = test::Random(1).indices({2}, 4);
  const std::vector<Input> inputs{{"x", x}, {"picks", picks}};
  std::vector<float> values(2 * kWidth);
  OutputBuffer output(values);
  std::vector<bool> failed;
  {
    Context context(session);
    for (const std::size_t count : {1, 2}) {
      context.run_async(std::span(inputs).first(count), {&output, 1},
                        [&](const std::exception_ptr& failure) { failed.push_back(failure != nullptr); });
    }
  }
  EXPECT_THAT(failed, ElementsAre(true, false));
  EXPECT_EQ(test::bits_of(output.view()), test::bits_of(session.run(inputs)[0]));
}

}  // namespace
}  // namespace kaon
