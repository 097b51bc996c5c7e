// Classifiers, strings, values, files and errors.
#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "transcript.h"

namespace {

Ort::Session open(const char* model, const Ort::SessionOptions& options = one_thread()) {
  static const Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "client");
  return {environment, model, options};
}

std::vector<Ort::Value> run(Ort::Session& session, const char* input_name, const Ort::Value& input,
                            const std::vector<const char*>& outputs, const Ort::RunOptions& options = {}) {
  return session.Run(options, &input_name, &input, 1, outputs.data(), outputs.size());
}

void show_text(const Ort::Value& strings) {
  std::string content(strings.GetStringTensorDataLength(), ' ');
  std::vector<std::size_t> offsets(strings.GetTensorTypeAndShapeInfo().GetElementCount());
  strings.GetStringTensorContent(content.data(), content.size(), offsets.data(), offsets.size());
  say("text", content, offsets.back(), strings.GetStringTensorElement(1));
}

void run_errors() {
  Ort::Session session = open("tracks.onnx");
  std::vector<float> tracks = numbers(6);
  std::vector<double> doubles(6);
  const Ort::Value good = borrow(tracks, {2, 3});
  show_outcome("unknown input", [&] { run(session, "jets", good, {"pb"}); });
  show_outcome("unknown output", [&] { run(session, "tracks", good, {"pc"}); });
  show_outcome("no output", [&] { run(session, "tracks", good, {}); });
  show_outcome("wrong type", [&] { run(session, "tracks", borrow(doubles, {2, 3}), {"pb"}); });
  show_outcome("wrong rank", [&] { run(session, "tracks", borrow(tracks, {6}), {"pb"}); });
  show_outcome("wrong size", [&] { run(session, "tracks", borrow(tracks, {3, 2}), {"pb"}); });
  const char *input_name = "tracks", *output_name = "origin";
  show_outcome("missing input", [&] { session.Run({}, nullptr, nullptr, 0, &output_name, 1); });
  const auto run_into = [&](Ort::Value output) {
    session.Run({}, &input_name, &good, 1, &output_name, &output, 1);
  };
  std::vector<std::int8_t> origins(4);
  show_outcome("output of the wrong type", [&] { run_into(borrow(doubles, {2})); });
  show_outcome("output of the wrong rank", [&] { run_into(borrow(origins, {2, 1})); });
  show_outcome("output of the wrong size", [&] { run_into(borrow(origins, {3})); });
  show_outcome("output of the right size", [&] { run_into(borrow(origins, {2})); });

  Ort::IoBinding binding(session);
  show_outcome("binding an unknown input", [&] { binding.BindInput("jets", good); });
  Ort::AllocatorWithDefaultOptions allocator;
  show_outcome("name past the end", [&] { session.GetInputNameAllocated(1, allocator); });
  show_outcome("type past the end", [&] { session.GetOutputTypeInfo(2); });

  Ort::RunOptions options;
  options.SetTerminate();
  show_outcome("terminated", [&] { run(session, "tracks", good, {"pb"}, options); });
  options.UnsetTerminate();
  show("after the errors", run(session, "tracks", good, {"pb"}, options));
}

void overridden_weights() {
  Ort::Session session = open("overridable.onnx");
  show(session);
  std::vector<float> state = numbers(6), weights = numbers(12);
  const std::array names{"before", "w"};
  const std::array inputs{borrow(state, {2, 3}), borrow(weights, {3, 4})};
  const char* output = "after";
  for (const std::size_t fed : {2, 1})
    show("overridden", session.Run({}, names.data(), inputs.data(), fed, &output, 1));
}

void endless_loop() {
  Ort::Session session = open("loop.onnx");
  Ort::RunOptions options;
  std::vector<std::int64_t> trips{INT64_MAX};
  {
    const std::jthread stopper([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      options.SetTerminate();
    });
    show_outcome("endless loop", [&] { run(session, "trips", borrow(trips, {}), {"total"}, options); });
  }
  trips = {3};
  show("short loop", run(session, "trips", borrow(trips, {}), {"total"}));
}

}  // namespace

void classifiers() {
  std::vector<float> features = numbers(2 * 3);
  for (const char* model : {"numbered_classes.onnx", "named_classes.onnx"}) {
    Ort::Session session = open(model);
    show(session);
    show_outcome("a tensor for the maps", [&] {
      const char *input_name = "features", *output_name = "probabilities";
      const Ort::Value input = borrow(features, {2, 3});
      std::vector<float> scores(2 * 3);
      Ort::Value output = borrow(scores, {2, 3});
      session.Run({}, &input_name, &input, 1, &output_name, &output, 1);
    });
    const auto outputs = run(session, "features", borrow(features, {2, 3}), {"label", "probabilities"});
    session = Ort::Session{nullptr};
    show("classified", outputs);
    show_outcome("row past the end", [&] { outputs[1].GetValue(2, Ort::AllocatorWithDefaultOptions()); });
  }

  Ort::Session session = open("particles.onnx");
  show(session);
  const Sizes shape{3};
  Ort::Value names = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size(),
                                              ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
  constexpr std::array kNames{"kaon", "", "pion"};
  names.FillStringTensor(kNames.data(), kNames.size());
  names.FillStringTensorElement("muon", 1);
  const auto outputs = run(session, "names", names, {"codes", "same"});
  show("encoded", outputs);
  show_text(outputs[1]);
}

void values() {
  Ort::AllocatorWithDefaultOptions allocator;
  const Ort::ConstMemoryInfo host = allocator.GetInfo();
  say("memory", host.GetAllocatorName(), host.GetAllocatorType(), host.GetDeviceId(), host.GetMemoryType(),
      host.GetDeviceType(), host == Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault));
  const Ort::MemoryInfo gpu("Cuda", OrtDeviceAllocator, 1, OrtMemTypeDefault);
  say("memory", gpu.GetAllocatorName(), gpu.GetDeviceId(), gpu.GetDeviceType(), host == gpu);
  show_outcome("unknown memory", [] { Ort::MemoryInfo("Tape", OrtDeviceAllocator, 0, OrtMemTypeDefault); });

  const Sizes shape{2, 3};
  Ort::Value state = Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size());
  std::ranges::copy(numbers(6), state.GetTensorMutableData<float>());
  state.At<float>({1, 2}) = 5;
  say("state", state.HasValue(), state.GetTensorSizeInBytes(),
      state.GetTensorMemoryInfo().GetAllocatorName());
  show_outcome("element past the end", [&] { state.At<float>({2, 0}); });
  show_outcome("parts of a tensor", [&] { state.GetCount(); });
  std::vector<float> few(5);
  show_outcome("too little memory", [&] { borrow(few, shape); });
  show_outcome("negative size", [&] { borrow(few, {-1, 3}); });

  Ort::Session session = open("step.onnx");
  const char *before = "before", *after = "after";
  for (int step = 0; step < 2; ++step) session.Run({}, &before, &state, 1, &after, &state, 1);
  show("stepped in place", state.GetConst());
  show("asked twice", run(session, before, state, {after, after}));
  Ort::IoBinding binding(session);
  binding.BindInput(before, run(session, before, state, {after})[0]);
  binding.BindOutput(after, host);
  session.Run({}, binding);
  const std::vector<Ort::Value> bound = binding.GetOutputValues();
  binding.ClearBoundOutputs();
  show("from a result that was released", bound);
  show_outcome("output that contradicts the model", [&] {
    Ort::Value narrow = borrow(few, {2, 2});
    session.Run({}, &before, &state, 1, &after, &narrow, 1);
  });

  Ort::RunOptions options;
  options.SetRunTag("event").SetRunLogSeverityLevel(3).AddConfigEntry("key", "value");
  say("run options", options.GetRunTag(), options.GetRunLogSeverityLevel(), options.GetConfigEntry("key"));
  const Ort::Status status("message", ORT_ENGINE_ERROR);
  say("status", status.GetErrorCode(), status.GetErrorMessage());
}

void files() {
  const std::filesystem::path folder = "données du run \xff";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  const std::filesystem::path model = folder / "step.onnx";
  std::filesystem::copy_file("step.onnx", model);
  const auto count_files = [&] { return std::distance(std::filesystem::directory_iterator(folder), {}); };
  const Ort::AllocatorWithDefaultOptions allocator;
  std::vector<float> state = numbers(6);

  for (const std::string prefix : {"asked", "released"}) {
    Ort::SessionOptions options = one_thread();
    options.EnableProfiling((folder / prefix).c_str());
    Ort::Session session = open(model.c_str(), options);
    show(session);
    show(prefix, run(session, "before", borrow(state, {2, 3}), {"after"}));
    if (prefix == "released") continue;
    const std::string name = session.EndProfilingAllocated(allocator).get();
    const std::string trace(std::istreambuf_iterator(std::ifstream(name).rdbuf()), {});
    say("profile", name.starts_with((folder / "asked_").string()), name.ends_with(".json"),
        trace.find("MatMul") != std::string::npos);
    say("again", std::string(session.EndProfilingAllocated(allocator).get()).size(), count_files());
  }
  say("files", count_files());
  say("unprofiled", std::string(open(model.c_str()).EndProfilingAllocated(allocator).get()).size());
}

void errors() {
  for (const char* model : {"absent.onnx", "text.onnx", "truncated.onnx", "undefined_value.onnx"}) {
    show_outcome(model, [&] { open(model); });
  }
  show_outcome("absent GPU", [] {
    OrtCUDAProviderOptions cuda;
    cuda.device_id = 99;
    Ort::SessionOptions().AppendExecutionProvider_CUDA(cuda);
  });
  run_errors();
  overridden_weights();
  endless_loop();
}

// Only Kaon knows these keys.
void kaon_keys() {
  const auto open_with = [](const char* key, const char* value) {
    Ort::SessionOptions options = one_thread();
    options.AddConfigEntry(key, value);
    return open("step.onnx", options);
  };
  show_outcome("mistyped key", [&] { open_with("kaon.memory", "1"); });
  Ort::Session session = open_with("kaon.memory_limit", "100000");
  std::vector<float> state = numbers(30'000);
  show_outcome("over the limit", [&] { run(session, "before", borrow(state, {10'000, 3}), {"after"}); });
  show_outcome("under the limit", [&] { run(session, "before", borrow(state, {2, 3}), {"after"}); });
}
