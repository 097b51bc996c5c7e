// IoBinding: the arguments of a run, kept from call to call.
#include <algorithm>

#include "ort/session.h"

namespace kaon::ort {

// Names and values in the order of their first binding, laid out as Run takes them.
class BoundValues {
 public:
  // Without a value, each run makes a new one in `memory`.
  void bind(const TensorInfo& tensor, const OrtValue* value, const OrtMemoryInfo& memory = {}) {
    const std::size_t index = std::ranges::find(names, tensor.name.c_str()) - names.begin();
    if (index == names.size()) {
      held_.emplace_back();
      given_.push_back(false);
      values.push_back(nullptr);
      memories.emplace_back();
      names.push_back(tensor.name.c_str());
    }
    held_[index].reset(value != nullptr ? new OrtValue(*value) : nullptr);
    given_[index] = value != nullptr;
    values[index] = held_[index].get();
    memories[index] = memory;
  }

  void drop_results() {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (given_[i]) continue;
      held_[i].reset();
      values[i] = nullptr;
    }
  }
  void keep_results() {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!given_[i]) held_[i].reset(values[i]);
    }
  }

  std::vector<const char*> names;  // the session's own
  std::vector<OrtValue*> values;
  std::vector<OrtMemoryInfo> memories;

 private:
  std::vector<OwnedValue> held_;
  std::vector<bool> given_;
};

}  // namespace kaon::ort

struct OrtIoBinding {
  OrtSession& session;
  kaon::ort::BoundValues inputs;
  mutable kaon::ort::BoundValues outputs;  // RunWithBinding takes the binding as const

  void bind_output(const char* name, const OrtValue* value, const OrtMemoryInfo& memory = {}) {
    const std::vector<kaon::TensorInfo>& declared = session.engine.outputs();
    outputs.bind(declared[kaon::ort::index_of(name, declared, "output")], value, memory);
  }
};

namespace kaon::ort {
namespace {

void copy_names(const BoundValues& bound, OrtAllocator& allocator, char*& text, std::size_t*& lengths) {
  std::string joined;
  Allocated<std::size_t> sizes = allocate<std::size_t>(allocator, bound.names.size());
  for (std::size_t i = 0; i < bound.names.size(); ++i) {
    joined += bound.names[i];
    sizes[i] = std::string_view(bound.names[i]).size();
  }
  text = copy_text(allocator, joined).release();
  lengths = sizes.release();
}

OrtValue** copy_values(const BoundValues& bound, OrtAllocator& allocator) {
  std::vector<std::unique_ptr<OrtValue>> copies;
  for (std::size_t i = 0; i < bound.values.size(); ++i) {
    if (bound.values[i] == nullptr)
      invalid_argument("output '", bound.names[i], "' has no value before a run");
    copies.push_back(std::make_unique<OrtValue>(*bound.values[i]));
  }
  Allocated<OrtValue*> array = allocate<OrtValue*>(allocator, copies.size());
  for (std::size_t i = 0; i < copies.size(); ++i) array[i] = copies[i].release();
  return array.release();
}

}  // namespace

void define_binding(OrtApi& api) {
  define(api.CreateIoBinding,
         [](OrtSession& session, OrtIoBinding*& out) { out = new OrtIoBinding{session}; });
  define(api.BindInput, [](OrtIoBinding& binding, const char* name, const OrtValue& value) {
    const std::vector<TensorInfo>& initializers = binding.session.engine.overridable_initializers();
    const bool overrides =
        std::ranges::count(initializers, std::string_view(required(name)), &TensorInfo::name) > 0;
    const std::vector<TensorInfo>& inputs = overrides ? initializers : binding.session.engine.inputs();
    binding.inputs.bind(inputs[index_of(name, inputs, "input", ORT_FAIL)], &value);
  });
  define(api.BindOutput, [](OrtIoBinding& binding, const char* name, const OrtValue& value) {
    binding.bind_output(name, &value);
  });
  define(api.BindOutputToDevice, [](OrtIoBinding& binding, const char* name, const OrtMemoryInfo& memory) {
    binding.session.require(memory);
    binding.bind_output(name, nullptr, memory);
  });
  api.ClearBoundInputs = [](OrtIoBinding* binding) noexcept { binding->inputs = {}; };
  api.ClearBoundOutputs = [](OrtIoBinding* binding) noexcept { binding->outputs = {}; };

  define(api.RunWithBinding,
         [](OrtSession& session, const OrtRunOptions* options, const OrtIoBinding& binding) {
           BoundValues& outputs = binding.outputs;
           outputs.drop_results();
           session.run({options, binding.inputs.names, binding.inputs.values.data(), outputs.names,
                        outputs.values.data(), outputs.memories.data()});
           outputs.keep_results();
         });

  // With no outputs, nothing is allocated.
  define(api.GetBoundOutputNames, [](const OrtIoBinding& binding, OrtAllocator& allocator, char*& text,
                                     std::size_t*& lengths, std::size_t& count) {
    text = nullptr;
    lengths = nullptr;
    count = binding.outputs.names.size();
    if (count > 0) copy_names(binding.outputs, allocator, text, lengths);
  });
  define(api.GetBoundOutputValues,
         [](const OrtIoBinding& binding, OrtAllocator& allocator, OrtValue**& values, std::size_t& count) {
           count = binding.outputs.values.size();
           values = count > 0 ? copy_values(binding.outputs, allocator) : nullptr;
         });
  define_without_effect(api.SynchronizeBoundInputs);
  define(api.SynchronizeBoundOutputs, [](OrtIoBinding& binding) { binding.session.wait(); });
  define_release(api.ReleaseIoBinding);
}

}  // namespace kaon::ort
