// Steps of a model, with the state handed on in the session's own memory. CLIENT_DEVICE names a
// device of Kaon's; without it the session, and so that memory, is the CPU's.
#include <cstdlib>

#include "transcript.h"

namespace {

// Counts what is taken from another allocator.
struct CountingAllocator : OrtAllocator {
  CountingAllocator(Ort::Allocator& given, const OrtMemoryInfo* served)
      : OrtAllocator{.version = ORT_API_VERSION}, inner(given), memory(served) {
    Alloc = Reserve = [](OrtAllocator* self, std::size_t bytes) {
      ++static_cast<CountingAllocator*>(self)->taken;
      return static_cast<CountingAllocator*>(self)->inner.Alloc(bytes);
    };
    Free = [](OrtAllocator* self, void* data) { static_cast<CountingAllocator*>(self)->inner.Free(data); };
    Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* {
      return static_cast<const CountingAllocator*>(self)->memory;
    };
  }

  Ort::Allocator& inner;
  const OrtMemoryInfo* memory;
  int taken = 0;
};

void steps(Ort::Session& session, const Ort::MemoryInfo& memory, Ort::Allocator& allocator,
           std::int64_t rows) {
  const Sizes shape{rows, 3};
  std::vector<float> first = numbers(rows * 3), last(rows * 3);
  Ort::RunOptions options;
  options.AddConfigEntry("disable_synchronize_execution_providers", "1");
  Ort::IoBinding binding(session);

  binding.BindInput("before", borrow(first, shape));
  binding.BindOutput("after", memory);
  session.Run(options, binding);
  const std::vector<Ort::Value> made = binding.GetOutputValues();
  say("made in the session's memory",
      made.at(0).GetTensorMemoryInfo().GetAllocatorName() == memory.GetAllocatorName());

  const Ort::Value own = Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size());
  binding.BindInput("before", made[0]);
  binding.BindOutput("after", own);
  session.Run(options, binding);
  binding.SynchronizeOutputs();

  binding.BindInput("before", own);
  binding.BindOutput("after", borrow(last, shape));
  session.Run(options, binding);
  show("into the host's tensor", borrow(last, shape).GetConst());

  const char *before = "before", *after = "after";
  show("into a new tensor", session.Run({}, &before, &own, 1, &after, 1));
  const Ort::Value on_host = borrow(last, shape);
  show("on the host alone", session.Run({}, &before, &on_host, 1, &after, 1));

  const Sizes taller{rows + 1, 3};
  binding.BindOutput("after", Ort::Value::CreateTensor<float>(allocator, taller.data(), taller.size()));
  show_outcome("output of the wrong size", [&] { session.Run(options, binding); });
}

}  // namespace

void gpu() {
  const char* device = std::getenv("CLIENT_DEVICE");
  const Ort::MemoryInfo memory(device != nullptr ? "Cuda" : "Cpu", OrtDeviceAllocator, 0, OrtMemTypeDefault);
  Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "client");
  Ort::SessionOptions options = one_thread();
  if (device != nullptr) options.AddConfigEntry("kaon.device", device);
  Ort::Session session(environment, "step.onnx", options);
  Ort::Allocator allocator(session, memory);
  for (const std::int64_t rows : {2, 5}) steps(session, memory, allocator, rows);

  CountingAllocator counting(allocator, memory);
  environment.RegisterAllocator(&counting);
  options.AddConfigEntry("session.use_env_allocators", "1");
  session = Ort::Session(environment, "step.onnx", options);
  steps(session, memory, allocator, 3);
  say("the host's allocator is used", counting.taken > 0);
  session = Ort::Session{nullptr};
  environment.UnregisterAllocator(memory);
}
