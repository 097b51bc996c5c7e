// A client of ONNX Runtime's C++ API, which does not know whose library it is given.
#define ORT_API_MANUAL_INIT
#include <dlfcn.h>
#include <onnxruntime_cxx_api.h>

#include "engines.h"

namespace kaon::bench {
namespace {

class OnnxRuntimeClient final : public Client {
 public:
  OnnxRuntimeClient(const OrtApi* api, const Case& test) : api_(api) {
    activate();
    environment_ = Ort::Env(ORT_LOGGING_LEVEL_FATAL);
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_ALL);
    session_ = Ort::Session(environment_, test.model.c_str(), options);
    inputs_ = Names(session_.GetInputNames());
    outputs_ = Names(session_.GetOutputNames());

    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    for (const std::vector<Tensor>& tensors : test.inputs) {
      if (tensors.size() != inputs_.texts.size()) throw std::runtime_error("the case's inputs do not fit");
      events_.emplace_back();
      for (const Tensor& tensor : tensors) {
        events_.back().push_back(Ort::Value::CreateTensor(
            memory, const_cast<void*>(tensor.data()), tensor.byte_size(), tensor.shape().begin(),
            tensor.shape().rank(), static_cast<ONNXTensorElementDataType>(tensor.type())));
      }
    }
  }
  ~OnnxRuntimeClient() override { activate(); }

  void run_passes(std::size_t count) override {
    activate();
    for (std::size_t pass = 0; pass < count; ++pass) {
      for (const std::vector<Ort::Value>& inputs : events_) run(inputs);
    }
  }

  Events results() override {
    activate();
    Events copies;
    for (const std::vector<Ort::Value>& inputs : events_) {
      copies.emplace_back();
      for (const Ort::Value& output : run(inputs)) {
        const auto info = output.GetTensorTypeAndShapeInfo();
        if (info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING)
          throw std::runtime_error("strings are not compared");
        copies.back().emplace_back(TensorView(static_cast<DataType>(info.GetElementType()),
                                              output.GetTensorRawData(), Shape(info.GetShape())));
      }
    }
    return copies;
  }

 private:
  struct Names {
    explicit Names(std::vector<std::string> given = {}) : texts(std::move(given)) {
      for (const std::string& text : texts) pointers.push_back(text.c_str());
    }
    std::vector<std::string> texts;
    std::vector<const char*> pointers;
  };

  // The C++ API calls through one global table.
  void activate() const {
    if (&Ort::GetApi() != api_) Ort::InitApi(api_);
  }

  std::vector<Ort::Value> run(const std::vector<Ort::Value>& inputs) {
    return session_.Run(Ort::RunOptions{nullptr}, inputs_.pointers.data(), inputs.data(), inputs.size(),
                        outputs_.pointers.data(), outputs_.pointers.size());
  }

  const OrtApi* api_;
  Ort::Env environment_{nullptr};
  Ort::Session session_{nullptr};
  Names inputs_;
  Names outputs_;
  std::vector<std::vector<Ort::Value>> events_;
};

}  // namespace

Engine open_onnxruntime(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle != nullptr ? dlsym(handle, "OrtGetApiBase") : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror());
  const OrtApi* api = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)()->GetApi(ORT_API_VERSION);
  if (api == nullptr) throw std::runtime_error(library + " is older than the header");
  Ort::InitApi(api);
  return [api](const Case& test) { return std::make_unique<OnnxRuntimeClient>(api, test); };
}

}  // namespace kaon::bench
