// Execution providers: the CPU, and the options of CUDA.
#include <cstdint>

#include "ort/devices.h"
#include "ort/session_options.h"
#include "session/named_options.h"

namespace kaon::ort {
namespace {

using Cuda = OrtCUDAProviderOptionsV2;

constexpr std::string_view kStreamKey = "user_compute_stream";

void require_stream_key(std::string_view key) {
  if (key != kStreamKey)
    invalid_argument("the only CUDA option that is a pointer is ", kStreamKey, ", not ", key);
}

}  // namespace

// The other keys tune ONNX Runtime's arena and its use of cuDNN.
void update(Cuda& cuda, const char* const* keys, const char* const* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view key = required(keys[i]), value = required(values[i]);
    if (key == "device_id") cuda.device = number_option<int>(key, value);
    if (key == kStreamKey) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      cuda.stream = reinterpret_cast<void*>(number_option<std::uintptr_t>(key, value));
    }
  }
}

void define_providers(OrtApi& api) {
  define(api.CreateCUDAProviderOptions, [](Cuda*& out) { out = new Cuda; });
  define(api.UpdateCUDAProviderOptions, [](Cuda& cuda, const char* const* keys, const char* const* values,
                                           std::size_t count) { update(cuda, keys, values, count); });
  define(api.UpdateCUDAProviderOptionsWithValue, [](Cuda& cuda, std::string_view key, void* value) {
    require_stream_key(key);
    cuda.stream = value;
  });
  define(api.GetCUDAProviderOptionsByName, [](const Cuda& cuda, std::string_view key, void*& out) {
    require_stream_key(key);
    out = cuda.stream.value_or(nullptr);
  });
  define(api.GetCUDAProviderOptionsAsString, [](const Cuda& cuda, OrtAllocator& allocator, char*& out) {
    out = copy_text(allocator,
                    text("device_id=", cuda.device, ";has_user_compute_stream=", cuda.stream.has_value(), ";",
                         kStreamKey, "=", reinterpret_cast<std::uintptr_t>(cuda.stream.value_or(nullptr))))
              .release();
  });
  define_release(api.ReleaseCUDAProviderOptions);

  define(api.SessionOptionsAppendExecutionProvider_CUDA_V2,
         [](OrtSessionOptions& options, const Cuda& cuda) { options.cuda = checked(cuda); });
  define(api.SessionOptionsAppendExecutionProvider_CUDA,
         [](OrtSessionOptions& options, const OrtCUDAProviderOptions& given) {
           Cuda cuda{given.device_id};
           if (given.has_user_compute_stream != 0) cuda.stream = given.user_compute_stream;
           options.cuda = checked(cuda);
         });
}

}  // namespace kaon::ort
