#include "ort/session.h"

#include <algorithm>
#include <functional>

#include "ort/types.h"

namespace kaon::ort {
namespace {

// As many as ONNX Runtime's pool would have.
std::size_t async_threads(const OrtEnv& environment, const OrtSessionOptions& options) {
  const int asked = options.uses_shared_threads ? environment.threads : options.threads;
  return std::max((asked > 0 ? asked : static_cast<int>(std::thread::hardware_concurrency())) - 1, 1);
}

Resources resources_of(const OrtEnv& environment, const OrtSessionOptions& options) {
  const OrtCUDAProviderOptionsV2 cuda = options.cuda.value_or(OrtCUDAProviderOptionsV2{});
  if (options.entries.value_or("session.use_env_allocators", "0") != "1") return {cuda.stream};
  return {cuda.stream, environment.allocator_for({}),
          environment.allocator_for({.name = "Cuda", .id = cuda.device})};
}

template <class Model>
OrtSession* open(const OrtEnv& environment, const Model& model, const OrtSessionOptions* given) {
  const OrtSessionOptions options = given != nullptr ? *given : OrtSessionOptions{};
  const SessionOptions engine = options.for_engine(environment);
  if (options.wants_optimized_model)
    engine.logger(LogLevel::Warning, "SetOptimizedModelFilePath writes no file");
  return new OrtSession(Session(model, engine), environment, options, engine.logger);
}

std::span<const std::byte> bytes_of(const void* data, std::size_t size) {
  return {static_cast<const std::byte*>(required(data)), size};
}

Call call_of(const OrtRunOptions* options, const char* const* input_names, const OrtValue* const* inputs,
             std::size_t input_count, const char* const* output_names, std::size_t output_count,
             OrtValue** outputs) {
  if ((input_count > 0 && (input_names == nullptr || inputs == nullptr)) ||
      (output_count > 0 && (output_names == nullptr || outputs == nullptr))) {
    invalid_argument("an array of names or values is null");
  }
  return {options, {input_names, input_count}, inputs, {output_names, output_count}, outputs};
}

const TensorInfo& at(const std::vector<TensorInfo>& tensors, std::size_t index) {
  if (index >= tensors.size())
    refuse(ORT_FAIL, "index ", index, " is out of range: there are ", tensors.size());
  return tensors[index];
}

OrtTypeInfo* new_type_info(const OrtSession& session, TensorInfo tensor) {
  const auto& sizes = session.options.axis_sizes;
  for (Axis& axis : tensor.shape) {
    if (const auto found = sizes.find(axis.name); found != sizes.end()) axis = {found->second, ""};
  }
  return new OrtTypeInfo(describe(tensor));
}

void define_creation(OrtApi& api) {
  using Environment = const OrtEnv&;
  using Options = const OrtSessionOptions*;
  using Weights = OrtPrepackedWeightsContainer*;
  define(api.CreateSession,
         [](Environment environment, std::string_view path, Options options, OrtSession*& out) {
           out = open(environment, std::filesystem::path(path), options);
         });
  define(api.CreateSessionWithPrepackedWeightsContainer,
         [](Environment environment, std::string_view path, Options options, Weights, OrtSession*& out) {
           out = open(environment, std::filesystem::path(path), options);
         });
  define(api.CreateSessionFromArray,
         [](Environment environment, const void* data, std::size_t size, Options options, OrtSession*& out) {
           out = open(environment, bytes_of(data, size), options);
         });
  define(api.CreateSessionFromArrayWithPrepackedWeightsContainer,
         [](Environment environment, const void* data, std::size_t size, Options options, Weights,
            OrtSession*& out) { out = open(environment, bytes_of(data, size), options); });
  define_release(api.ReleaseSession);
}

void define_queries(OrtApi& api) {
  using Self = const OrtSession&;
  define(api.SessionGetInputCount, [](Self self, std::size_t& out) { out = self.engine.inputs().size(); });
  define(api.SessionGetOutputCount, [](Self self, std::size_t& out) { out = self.engine.outputs().size(); });
  define(api.SessionGetOverridableInitializerCount,
         [](Self self, std::size_t& out) { out = self.engine.overridable_initializers().size(); });
  define(api.SessionGetOverridableInitializerName,
         [](Self self, std::size_t index, OrtAllocator& allocator, char*& out) {
           out = copy_text(allocator, at(self.engine.overridable_initializers(), index).name).release();
         });
  define(api.SessionGetOverridableInitializerTypeInfo, [](Self self, std::size_t index, OrtTypeInfo*& out) {
    out = new_type_info(self, at(self.engine.overridable_initializers(), index));
  });
  define(api.SessionGetInputName, [](Self self, std::size_t index, OrtAllocator& allocator, char*& out) {
    out = copy_text(allocator, at(self.engine.inputs(), index).name).release();
  });
  define(api.SessionGetOutputName, [](Self self, std::size_t index, OrtAllocator& allocator, char*& out) {
    out = copy_text(allocator, at(self.engine.outputs(), index).name).release();
  });
  define(api.SessionGetInputTypeInfo, [](Self self, std::size_t index, OrtTypeInfo*& out) {
    out = new_type_info(self, at(self.engine.inputs(), index));
  });
  define(api.SessionGetOutputTypeInfo, [](Self self, std::size_t index, OrtTypeInfo*& out) {
    out = new_type_info(self, at(self.engine.outputs(), index));
  });
  define(api.SessionEndProfiling, [](OrtSession& self, OrtAllocator& allocator, char*& out) {
    out = copy_text(allocator, self.profile_file.write()).release();
  });
}

}  // namespace

void define_session(OrtApi& api) {
  using Names = const char* const*;
  define_creation(api);
  define_queries(api);
  define(api.CreateAllocator, [](const OrtSession& session, const OrtMemoryInfo& memory, OrtAllocator*& out) {
    session.require(memory);
    out = memory.is_on_gpu() ? new_gpu_allocator(session.engine, memory) : &host_allocator();
  });
  api.ReleaseAllocator = release_gpu_allocator;
  define(api.Run, [](OrtSession& session, const OrtRunOptions* options, Names input_names,
                     const OrtValue* const* inputs, std::size_t input_count, Names output_names,
                     std::size_t output_count, OrtValue** outputs) {
    session.run(call_of(options, input_names, inputs, input_count, output_names, output_count, outputs));
  });
  define(api.RunAsync, [](OrtSession& session, const OrtRunOptions* options, Names input_names,
                          const OrtValue* const* inputs, std::size_t input_count, Names output_names,
                          std::size_t output_count, OrtValue** outputs, RunAsyncCallbackFn callback,
                          void* user_data) {
    session.run_async(call_of(options, input_names, inputs, input_count, output_names, output_count, outputs),
                      required(callback), user_data);
  });
}

}  // namespace kaon::ort

using kaon::ort::Call;
using kaon::ort::CallRunner;

OrtSession::OrtSession(kaon::Session loaded, const OrtEnv& environment, const OrtSessionOptions& given,
                       kaon::Logger logger)
    : engine(std::move(loaded)),
      options(given),
      profile_file(engine, given.profile_prefix, std::move(logger)),
      resources_(kaon::ort::resources_of(environment, given)),
      queue_(kaon::ort::async_threads(environment, given)) {}

void OrtSession::run(const Call& call) {
  runners_.lend([&](CallRunner& runner) { runner.run(call); }, engine, resources_);
}

void OrtSession::wait() { runners_.for_each(std::mem_fn(&CallRunner::wait)); }

void OrtSession::require(const OrtMemoryInfo& memory) const {
  if (memory.is_on_gpu() && engine.placement().device.id == "cpu") {
    kaon::invalid_argument("a session on the CPU has no GPU memory");
  }
}

// The caller keeps the arrays and the values alive until the callback, which owns the status.
void OrtSession::run_async(const Call& call, RunAsyncCallbackFn callback, void* user_data) {
  queue_.push([this, call, callback, user_data] {
    OrtStatus* status = nullptr;
    try {
      run(call);
    } catch (...) {
      status = kaon::ort::current_status();
    }
    callback(user_data, call.outputs, status == nullptr ? call.output_names.size() : 0, status);
  });
}
