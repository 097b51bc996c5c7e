// What the library exports.
#include <cstdio>

#include "ort/api.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

KAON_API const OrtApiBase* OrtGetApiBase() noexcept {
  static constexpr OrtApiBase kBase{// Each version of the table begins with all earlier ones.
                                    .GetApi = [](std::uint32_t version) noexcept -> const OrtApi* {
                                      if (version >= 1 && version <= ORT_API_VERSION)
                                        return &kaon::ort::table();
                                      std::fprintf(stderr,
                                                   "Kaon's libonnxruntime has API versions 1 to %d, not %u\n",
                                                   ORT_API_VERSION, version);
                                      return nullptr;
                                    },
                                    .GetVersionString = []() noexcept { return KAON_ORT_VERSION; }};
  return &kBase;
}

KAON_API OrtStatus* OrtSessionOptionsAppendExecutionProvider_CPU(OrtSessionOptions*, int) noexcept {
  return nullptr;
}

KAON_API OrtStatus* OrtSessionOptionsAppendExecutionProvider_CUDA(OrtSessionOptions* options,
                                                                  int device) noexcept {
  OrtCUDAProviderOptions cuda;
  cuda.device_id = device;
  return kaon::ort::table().SessionOptionsAppendExecutionProvider_CUDA(options, &cuda);
}
}
// NOLINTEND(readability-identifier-naming)
