#include "engines.h"

#include <dlfcn.h>

#include "data/test_case.h"
#include "kaon/context.h"

namespace kaon::bench {
namespace {

// Calls `run` on a Context, which reuses its outputs, or on a Session, which makes new ones.
template <class Runner>
class KaonClient final : public Client {
 public:
  explicit KaonClient(const Case& test) : session_(test.model), runner_(session_) {
    for (const std::vector<Tensor>& tensors : test.inputs) {
      if (tensors.size() != session_.inputs().size())
        throw std::runtime_error("the case's inputs do not fit");
      events_.push_back(cli::as_inputs(session_.inputs(), tensors));
    }
  }

  void run_passes(std::size_t count) override {
    for (std::size_t pass = 0; pass < count; ++pass) {
      for (const std::vector<Input>& inputs : events_) runner_.run(inputs);
    }
  }

  Events results() override {
    Events copies;
    for (const std::vector<Input>& inputs : events_) {
      copies.emplace_back();
      for (const TensorView& output : runner_.run(inputs)) copies.back().emplace_back(output);
    }
    return copies;
  }

 private:
  Session session_;
  Runner runner_;
  std::vector<std::vector<Input>> events_;
};

Engine open_generated(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle != nullptr ? dlsym(handle, "make_client") : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe)
  return [make = reinterpret_cast<Client* (*)(const Case&)>(entry)](const Case& test) {
    return std::unique_ptr<Client>(make(test));
  };
}

}  // namespace

Engine open_engine(const std::string& name) {
  if (name == "context") return [](const Case& test) { return std::make_unique<KaonClient<Context>>(test); };
  if (name == "session") return [](const Case& test) { return std::make_unique<KaonClient<Session>>(test); };
  if (name.starts_with("generated:")) return open_generated(name.substr(name.find(':') + 1));
  return open_onnxruntime(name);
}

}  // namespace kaon::bench
