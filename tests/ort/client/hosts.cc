// The API as the experiments' frameworks use it.
#include <array>
#include <cstdlib>
#include <fstream>
#include <future>
#include <iterator>
#include <thread>

#include "transcript.h"

// Its header lies in a different folder in each distribution.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" OrtStatus* OrtSessionOptionsAppendExecutionProvider_CPU(OrtSessionOptions* options, int use_arena);

namespace {

constexpr std::array kJetInputs{"mask", "points"};  // not in the model's order
constexpr std::array kJetOutputs{"pooled", "scores"};

struct Jets {
  Jets(std::int64_t batch, std::int64_t particles)
      : mask(batch * particles, 1), points(numbers(batch * 3 * particles, static_cast<int>(particles))) {
    inputs.push_back(borrow(mask, {batch, 1, particles}));
    inputs.push_back(borrow(points, {batch, 3, particles}));
  }

  std::vector<Ort::Value> run(Ort::Session& session, std::size_t first_output = 0) const {
    return session.Run(Ort::RunOptions{nullptr}, kJetInputs.data(), inputs.data(), inputs.size(),
                       &kJetOutputs[first_output], kJetOutputs.size() - first_output);
  }

  std::vector<float> mask;
  std::vector<float> points;
  std::vector<Ort::Value> inputs;
};

// Counts the blocks that it has given out.
struct HostAllocator : OrtAllocator {
  HostAllocator() : OrtAllocator{.version = ORT_API_VERSION} {
    Alloc = Reserve = [](OrtAllocator* self, std::size_t bytes) {
      ++static_cast<HostAllocator*>(self)->live;
      return std::aligned_alloc(64, (bytes / 64 + 1) * 64);
    };
    Free = [](OrtAllocator* self, void* data) {
      --static_cast<HostAllocator*>(self)->live;
      std::free(data);
    };
    Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* {
      return static_cast<const HostAllocator*>(self)->memory;
    };
  }

  Ort::MemoryInfo memory{"Cpu", OrtDeviceAllocator, 0, OrtMemTypeDefault};
  int live = 0;
};

void time_frame(Ort::Env& environment, const std::string& model, const HostAllocator& allocator) {
  Ort::SessionOptions options = one_thread();
  options.AddConfigEntry("session.use_env_allocators", "1").AddConfigEntry("session_options.unknown", "1");
  options.SetExecutionMode(ORT_SEQUENTIAL).DisableMemPattern().DisableCpuMemArena().DisableProfiling();
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL).SetLogSeverityLevel(0);
  say("entry", options.HasConfigEntry("absent"), options.Clone().GetConfigEntry("session_options.unknown"));
  Ort::Session session(environment, model.data(), model.size(), options);
  show(session);

  Ort::RunOptions run_options;
  run_options.AddConfigEntry("disable_synchronize_execution_providers", "1");
  Ort::IoBinding binding(session);
  std::vector<Ort::Float16_t> clusters, labels(2 * 6);
  for (const float value : numbers(6 * 4)) clusters.emplace_back(value);
  for (const std::int64_t rows : {6, 2}) {
    binding.BindInput("clusters", borrow(clusters, {rows, 4}));
    binding.BindOutput("labels", borrow(labels, {rows, 2}));
    session.Run(run_options, binding);
    binding.SynchronizeOutputs();
    show("in place", borrow(labels, {rows, 2}).GetConst());
  }

  binding.ClearBoundOutputs();
  binding.BindOutput("labels", allocator.memory);
  session.Run(run_options, binding);
  show(binding.GetOutputNames().at(0), binding.GetOutputValues());
  say("the host's allocator is used", allocator.live > 0);
}

void show_metadata(const Ort::ModelMetadata& metadata) {
  Ort::AllocatorWithDefaultOptions allocator;
  say(metadata.GetProducerNameAllocated(allocator).get(), metadata.GetGraphNameAllocated(allocator).get(),
      metadata.GetDomainAllocated(allocator).get(), metadata.GetDescriptionAllocated(allocator).get(),
      metadata.GetGraphDescriptionAllocated(allocator).get(), metadata.GetVersion());
  for (const auto& key : metadata.GetCustomMetadataMapKeysAllocated(allocator)) {
    say(key.get(), metadata.LookupCustomMetadataMapAllocated(key.get(), allocator).get());
  }
  say("absent key", metadata.LookupCustomMetadataMapAllocated("absent", allocator) == nullptr);
}

void run_async(Ort::Session& session, const char* input_name, const Ort::Value& input) {
  using Outcome = std::pair<std::size_t, OrtErrorCode>;
  const auto done = [](void* promise, OrtValue**, std::size_t count, OrtStatusPtr raw) {
    const Ort::Status status(raw);
    static_cast<std::promise<Outcome>*>(promise)->set_value(
        {count, status.IsOK() ? ORT_OK : status.GetErrorCode()});
  };
  const char* output_name = "pb";
  Ort::Value output{nullptr};
  std::promise<Outcome> promise;
  session.RunAsync(Ort::RunOptions{nullptr}, &input_name, &input, 1, &output_name, &output, 1, done,
                   &promise);
  const auto [count, code] = promise.get_future().get();
  say("callback", count, code);
  if (output != nullptr) show("async", output.GetConst());
}

}  // namespace

// One session, called by several streams with a different size each time.
void cms() {
  const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR, "");
  Ort::SessionOptions options = one_thread();
  Ort::ThrowOnError(OrtSessionOptionsAppendExecutionProvider_CPU(options, 1));
  Ort::Session session(environment, "tagger.onnx", options);
  show(session);

  std::array<std::vector<Ort::Value>, 4> results;
  {
    std::vector<std::jthread> streams;
    streams.reserve(results.size());
    for (int stream = 0; stream < std::ssize(results); ++stream) {
      streams.emplace_back([&, stream] {
        for (int jet = 0; jet < 200; ++jet) results[stream] = Jets(1, 1 + (jet + stream) % 40).run(session);
      });
    }
  }
  for (const auto& result : results) show("stream", result);
  show("one output", Jets(3, 5).run(session, 1));
  show("large batch", Jets(50, 2).run(session));

  // One output is the caller's, and one the library's.
  const Jets jets(2, 7);
  std::vector<float> scores(2 * 4);
  std::array outputs{Ort::Value{nullptr}, borrow(scores, {2, 4})};
  session.Run({}, kJetInputs.data(), jets.inputs.data(), 2, kJetOutputs.data(), outputs.data(), 2);
  show("made", outputs[0].GetConst());
  show("pre-allocated", borrow(scores, {2, 4}).GetConst());

  for (const Ort::ConstEpDevice& device : environment.GetEpDevices()) {
    if (device.Device().Type() == OrtHardwareDeviceType_CPU) say("device", device.EpName());
  }
  say("last provider", Ort::GetAvailableProviders().back());
  options.AddFreeDimensionOverrideByName("jets", 1);
  show(Ort::Session(environment, "tagger.onnx", options));
}

// Models from bytes, a session for each time frame, bound half-precision buffers, its own logger and
// allocator.
void alice() {
  int messages = 0;
  const auto count = [](void* counter, OrtLoggingLevel, const char*, const char*, const char*, const char*) {
    ++*static_cast<int*>(counter);
  };
  HostAllocator allocator;
  Ort::Env environment(ORT_LOGGING_LEVEL_VERBOSE, "tpc", count, &messages);
  environment.DisableTelemetryEvents();
  const Ort::ArenaCfg arena(0, 1, -1, -1);
  environment.RegisterAllocator(&allocator);
  std::ifstream file("clusters.onnx", std::ios::binary);
  const std::string model(std::istreambuf_iterator<char>(file), {});
  for (int frame = 0; frame < 2; ++frame) time_frame(environment, model, allocator);
  environment.UnregisterAllocator(allocator.memory);
  say("blocks left", allocator.live, "logged", messages > 0);
}

// Metadata, scalar and int8 outputs, an empty collection, shared threads, two environments, RunAsync.
void atlas() {
  Ort::ThreadingOptions threading;
  threading.SetGlobalIntraOpNumThreads(2).SetGlobalInterOpNumThreads(1);
  const Ort::Env first(threading, ORT_LOGGING_LEVEL_ERROR, "first");
  {
    const Ort::Env second(ORT_LOGGING_LEVEL_ERROR, "second");
  }
  Ort::SessionOptions options;
  options.DisablePerSessionThreads();
  Ort::Session session(first, "tracks.onnx", options);
  show(session);
  show_metadata(session.GetModelMetadata());

  const char* input_name = "tracks";
  constexpr std::array kOutputs{"pb", "origin"};
  for (const std::int64_t count : {4, 0}) {
    std::vector<float> tracks = numbers(count * 3);
    const Ort::Value input = borrow(tracks, {count, 3});
    show("jet", session.Run({}, &input_name, &input, 1, kOutputs.data(), kOutputs.size()));
    run_async(session, input_name, input);
    run_async(session, "unknown", input);
  }
}
