// ONNX Runtime's CUDA options, on the drop-in and the recording stand-in.
#include <gmock/gmock.h>
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>

#include "stand_in/stand_in.h"
#include "support/model_writer.h"

namespace kaon {
namespace {

using stand_in::take_calls;
using stand_in::take_launches;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kLaunchFailed = 719;
constexpr std::array<std::int64_t, 2> kShape{2, 3};
constexpr std::array kInput{-1.F, 2.F, -3.F, 4.F, -5.F, 6.F};

// The stand-in's device memory is the host's too.
std::span<float> values_of(Ort::Value& value) { return {value.GetTensorMutableData<float>(), kInput.size()}; }

class DropIn : public testing::Test {
 protected:
  // Loads relu(x) and binds tensors in the memory of that GPU.
  void open(int device = 0) {
    test::ModelWriter writer;
    const std::string result = writer.op("Relu", {writer.input("x", {-1, 3})}), model = writer.bytes(result);
    session = Ort::Session(environment, model.data(), model.size(), options);
    allocator =
        Ort::Allocator(session, Ort::MemoryInfo("Cuda", OrtDeviceAllocator, device, OrtMemTypeDefault));
    input = Ort::Value::CreateTensor<float>(allocator, kShape.data(), kShape.size());
    output = Ort::Value::CreateTensor<float>(allocator, kShape.data(), kShape.size());
    std::ranges::copy(kInput, values_of(input).begin());
    binding = Ort::IoBinding(session);
    binding.BindInput("x", input);
    binding.BindOutput(result.c_str(), output);
  }

  // Returns the driver's calls in a second run.
  std::vector<std::string> run_warm(bool synchronizes) {
    Ort::RunOptions run;
    if (!synchronizes) run.AddConfigEntry("disable_synchronize_execution_providers", "1");
    session.Run(run, binding);
    std::ranges::fill(values_of(output), -1);
    take_calls();
    take_launches();
    session.Run(run, binding);
    EXPECT_THAT(values_of(output), ElementsAre(0, 2, 0, 4, 0, 6));
    return take_calls();
  }

  void TearDown() override { EXPECT_EQ(stand_in::pushed_contexts(), 0); }

  int hosts_stream = 0;
  std::string log;
  Ort::Env environment{ORT_LOGGING_LEVEL_INFO, "test",
                       [](void* lines, OrtLoggingLevel, const char*, const char*, const char*,
                          const char* message) { *static_cast<std::string*>(lines) += message; },
                       &log};
  Ort::SessionOptions options;
  Ort::Session session{nullptr};
  Ort::Allocator allocator{nullptr};
  Ort::Value input{nullptr};
  Ort::Value output{nullptr};
  Ort::IoBinding binding{nullptr};
};

TEST_F(DropIn, ARunOnTheHostsStreamOnlyEnqueuesIfAskedTo) {
  Ort::CUDAProviderOptions cuda;
  cuda.Update({{"device_id", "1"}, {"cudnn_conv_algo_search", "HEURISTIC"}});
  cuda.UpdateWithValue("user_compute_stream", &hosts_stream);
  EXPECT_EQ(cuda.GetOptionByName("user_compute_stream"), &hosts_stream);
  options.AppendExecutionProvider_CUDA_V2(*cuda);
  open(1);
  EXPECT_THAT(log, HasSubstr("cuda:1"));
  EXPECT_THAT(run_warm(false), ElementsAre("cuGraphLaunch"));
  EXPECT_THAT(take_launches(), ElementsAre(&hosts_stream));
  binding.SynchronizeOutputs();
  EXPECT_THAT(take_calls(), ElementsAre("cuStreamSynchronize"));
  EXPECT_THAT(run_warm(true), ElementsAre("cuGraphLaunch", "cuStreamSynchronize"));
}

TEST_F(DropIn, TheFirstOptionsGiveAStreamToo) {
  OrtCUDAProviderOptions cuda;
  cuda.has_user_compute_stream = 1;
  cuda.user_compute_stream = &hosts_stream;
  options.AppendExecutionProvider_CUDA(cuda);
  open();
  EXPECT_THAT(run_warm(false), ElementsAre("cuGraphLaunch"));
  EXPECT_THAT(take_launches(), ElementsAre(&hosts_stream));
}

TEST_F(DropIn, AStreamMayBeGivenAsText) {
  Ort::CUDAProviderOptions cuda;
  cuda.Update({{"user_compute_stream", std::to_string(reinterpret_cast<std::uintptr_t>(&hosts_stream))}});
  options.AppendExecutionProvider_CUDA_V2(*cuda);
  open();
  run_warm(false);
  EXPECT_THAT(take_launches(), ElementsAre(&hosts_stream));
}

// The host could not wait for a stream that it does not know.
TEST_F(DropIn, ARunOnItsOwnStreamAlwaysWaits) {
  options.AppendExecutionProvider_CUDA({});
  open();
  EXPECT_THAT(run_warm(false), ElementsAre("cuGraphLaunch", "cuStreamSynchronize"));
  EXPECT_THAT(take_launches(), ElementsAre(testing::NotNull()));
}

TEST_F(DropIn, ListsItsGpusAndAppendsOne) {
  EXPECT_THAT(Ort::GetAvailableProviders(), Contains("CUDAExecutionProvider"));
  std::vector<Ort::ConstEpDevice> gpus = environment.GetEpDevices();
  std::erase_if(
      gpus, [](Ort::ConstEpDevice device) { return device.Device().Type() != OrtHardwareDeviceType_GPU; });
  ASSERT_EQ(gpus.size(), 5);
  options.AppendExecutionProvider_V2(environment, {gpus[2]}, std::unordered_map<std::string, std::string>());
  open(2);
  EXPECT_THAT(log, HasSubstr("cuda:2"));
  run_warm(true);
}

TEST_F(DropIn, RefusesAnAbsentGpuAndSurvivesAFailedLaunch) {
  OrtCUDAProviderOptions cuda;
  cuda.device_id = 9;
  EXPECT_THAT([&] { options.AppendExecutionProvider_CUDA(cuda); },
              testing::ThrowsMessage<Ort::Exception>(HasSubstr("no CUDA device 9")));
  options.AppendExecutionProvider_CUDA({});
  open();
  stand_in::fail_next("cuGraphLaunch", kLaunchFailed);
  EXPECT_THAT([&] { session.Run({}, binding); },
              testing::ThrowsMessage<Ort::Exception>(HasSubstr("cuGraphLaunch")));
  run_warm(true);
}

}  // namespace
}  // namespace kaon
