// What the drop-in does unlike ONNX Runtime. What it does alike is tested by client/.
#include <gmock/gmock.h>
#include <onnxruntime_c_api.h>

#include <array>
#include <bit>
#include <string>
#include <utility>

namespace {

using testing::HasSubstr;
using testing::Pair;

const OrtApi& api() { return *OrtGetApiBase()->GetApi(ORT_API_VERSION); }

std::pair<OrtErrorCode, std::string> outcome(OrtStatus* status) {
  if (status == nullptr) return {ORT_OK, ""};
  std::pair<OrtErrorCode, std::string> result{api().GetErrorCode(status), api().GetErrorMessage(status)};
  api().ReleaseStatus(status);
  return result;
}

TEST(DropIn, NoFunctionIsANullPointer) {
  const auto functions = std::bit_cast<std::array<void*, sizeof(OrtApi) / sizeof(void*)>>(api());
  EXPECT_THAT(functions, testing::Each(testing::NotNull()));
}

TEST(DropIn, ServesEveryVersionUpToItsHeaders) {
  for (int version = 14; version <= ORT_API_VERSION; ++version)
    EXPECT_EQ(OrtGetApiBase()->GetApi(version), &api());
  EXPECT_EQ(OrtGetApiBase()->GetApi(ORT_API_VERSION + 1), nullptr);
}

TEST(DropIn, SaysWhatItIs) { EXPECT_THAT(api().GetBuildInfoString(), testing::StartsWith("Kaon ")); }

TEST(DropIn, AnAbsentFunctionNamesItself) {
  EXPECT_THAT(outcome(api().CreateLoraAdapter("", nullptr, nullptr)),
              Pair(ORT_NOT_IMPLEMENTED, HasSubstr("CreateLoraAdapter is not implemented")));
  EXPECT_THAT(outcome(api().SessionOptionsAppendExecutionProvider_ROCM(nullptr, nullptr)),
              Pair(ORT_NOT_IMPLEMENTED, HasSubstr("SessionOptionsAppendExecutionProvider_ROCM")));
  EXPECT_EQ(api().GetTrainingApi(ORT_API_VERSION), nullptr);
}

TEST(DropIn, ANullArgumentIsAnError) {
  std::size_t count = 0;
  EXPECT_THAT(outcome(api().SessionGetInputCount(nullptr, &count)),
              Pair(ORT_INVALID_ARGUMENT, HasSubstr("null")));
  EXPECT_THAT(outcome(api().CreateRunOptions(nullptr)), Pair(ORT_INVALID_ARGUMENT, HasSubstr("null")));
}

TEST(DropIn, RefusesATensorThatItCannotHold) {
  OrtAllocator* allocator = nullptr;
  ASSERT_EQ(api().GetAllocatorWithDefaultOptions(&allocator), nullptr);
  const auto create = [&](std::int64_t size, ONNXTensorElementDataType type) {
    OrtValue* value = nullptr;
    return outcome(api().CreateTensorAsOrtValue(allocator, &size, 1, type, &value));
  };
  EXPECT_THAT(create(1, ONNX_TENSOR_ELEMENT_DATA_TYPE_COMPLEX64),
              Pair(ORT_NOT_IMPLEMENTED, HasSubstr("complex64")));
  EXPECT_THAT(create(INT64_MAX, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT),
              Pair(ORT_INVALID_ARGUMENT, HasSubstr("too many elements")));
}

// As ONNX Runtime's header says. Its library fails instead.
TEST(DropIn, AFreeShapeHasMinusOneElements) {
  OrtTensorTypeAndShapeInfo* info = nullptr;
  ASSERT_EQ(api().CreateTensorTypeAndShapeInfo(&info), nullptr);
  const std::array<std::int64_t, 2> sizes{-1, 3};
  ASSERT_EQ(api().SetDimensions(info, sizes.data(), sizes.size()), nullptr);
  std::size_t count = 0;
  ASSERT_EQ(api().GetTensorShapeElementCount(info, &count), nullptr);
  EXPECT_EQ(count, SIZE_MAX);
  api().ReleaseTensorTypeAndShapeInfo(info);
}

TEST(DropIn, KeepsTheHostsStreamAndRefusesAnAbsentGpu) {
  OrtCUDAProviderOptionsV2* cuda = nullptr;
  ASSERT_EQ(api().CreateCUDAProviderOptions(&cuda), nullptr);
  const std::array keys{"device_id", "cudnn_conv_algo_search"}, values{"99", "DEFAULT"};
  ASSERT_EQ(api().UpdateCUDAProviderOptions(cuda, keys.data(), values.data(), keys.size()), nullptr);
  int stream = 0;
  void* kept = nullptr;
  ASSERT_EQ(api().UpdateCUDAProviderOptionsWithValue(cuda, "user_compute_stream", &stream), nullptr);
  ASSERT_EQ(api().GetCUDAProviderOptionsByName(cuda, "user_compute_stream", &kept), nullptr);
  EXPECT_EQ(kept, &stream);

  OrtSessionOptions* options = nullptr;
  ASSERT_EQ(api().CreateSessionOptions(&options), nullptr);
  EXPECT_THAT(outcome(api().SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda)),
              Pair(ORT_FAIL, HasSubstr("no CUDA device 99")));
  api().ReleaseSessionOptions(options);
  api().ReleaseCUDAProviderOptions(cuda);
}

}  // namespace
