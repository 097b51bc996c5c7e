#include "ort/call_runner.h"

#include <algorithm>
#include <cstring>

#include "base/overlap.h"
#include "kaon/watch.h"
#include "ort/run_options.h"

namespace kaon::ort {
namespace {

bool fits(const TensorView& tensor, const TensorInfo& declared) {
  return tensor.type() == declared.type &&
         std::ranges::equal(tensor.shape(), declared.shape, [](std::int64_t size, const Axis& axis) {
           return size == axis.size.value_or(size);
         });
}

}  // namespace

std::size_t index_of(const char* name, const std::vector<TensorInfo>& tensors, std::string_view role,
                     OrtErrorCode otherwise) {
  const auto found = std::ranges::find_if(tensors, [name = required(name)](const TensorInfo& tensor) {
    return std::strcmp(tensor.name.c_str(), name) == 0;
  });
  if (found == tensors.end()) {
    std::string known;
    for (const TensorInfo& tensor : tensors) known += text(known.empty() ? "'" : ", '", tensor.name, "'");
    refuse(otherwise, "unknown ", role, " '", name, "'; the model's ", role, "s are ", known);
  }
  return found - tensors.begin();
}

CallRunner::CallRunner(const Session& session, const Resources& resources)
    : session_(session),
      outputs_(session.outputs()),
      resources_(resources),
      is_on_gpu_(session.placement().device.id != "cpu"),
      context_(session),
      slots_(outputs_.size()) {
  for (Slot& slot : slots_) slot.scratch = GrowingBuffer(&staging_);
}

void CallRunner::run(const Call& call) {
  call_ = &call;
  read_inputs();
  read_requests();
  std::optional<Watch> watch;
  if (call.options != nullptr) {
    watch.emplace([&terminated = call.options->terminated] {
      if (terminated) fail(ErrorCode::Cancelled, "the run options' terminate flag is set");
    });
    watch->check();
  }
  if (is_on_gpu_ && needs_stream()) {
    run_on_stream();
  } else {
    context_.run(inputs_, *this);
  }
  deliver();
}

const TensorView& CallRunner::tensor_in(const OrtValue& value, std::string_view role,
                                        std::string_view name) const {
  if (value.kind != ONNX_TYPE_TENSOR) invalid_argument(role, " '", name, "' is not a tensor");
  if (value.memory.is_on_gpu() && !is_on_gpu_) {
    invalid_argument(role, " '", name, "' is in GPU memory, and the session runs on the CPU");
  }
  return value.tensor;
}

void CallRunner::read_inputs() {
  string_inputs_.clear();
  inputs_.resize(call_->input_names.size());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Input& input = inputs_[i];
    input.name = required(call_->input_names[i]);
    if (call_->inputs[i] == nullptr) invalid_argument("input '", input.name, "' is null");
    input.tensor = tensor_in(*call_->inputs[i], "input", input.name);
    if (input.tensor.type() != DataType::String) continue;
    const std::span<std::string> strings = call_->inputs[i]->as_strings();
    input.tensor = string_inputs_.emplace_back(std::vector<std::string_view>(strings.begin(), strings.end()),
                                               input.tensor.shape());
  }
}

void CallRunner::read_requests() {
  if (call_->output_names.empty()) invalid_argument("no output is asked for");
  const bool frees = staging_.finds_waste();
  for (Slot& slot : slots_) {
    slot.request = kUnwanted;
    if (frees) slot.scratch.release();
  }
  requests_.resize(call_->output_names.size());
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    requests_[i].output = index_of(call_->output_names[i], outputs_, "output");
    slots_[requests_[i].output].request = i;
  }
}

void* CallRunner::allocate(std::size_t output, DataType type, const Shape& shape) {
  Slot& slot = slots_[output];
  if (slot.request != kUnwanted && type != DataType::String) {
    const OrtValue& value = value_for(slot.request, type, shape);
    // A caller may feed a state back in place.
    if (requests_[slot.request].made || std::ranges::none_of(inputs_, [&](const Input& input) {
          return overlap(input.tensor, value.tensor);
        })) {
      slot.written = &value;
      return value.data();
    }
  }
  std::byte* scratch = slot.scratch.reserve(static_cast<std::size_t>(shape.element_count()) * size_of(type));
  slot.staged = {type, scratch, shape};
  slot.written = nullptr;
  return scratch;
}

OwnedValue CallRunner::new_value(std::size_t request, DataType type, const Shape& shape) {
  if (const auto& keys = outputs_[requests_[request].output].map_keys) {
    OwnedValue maps(new OrtValue(make_tensor(type, shape, resources_.host_allocator)));
    maps->kind = ONNX_TYPE_SEQUENCE;
    maps->keys = keys;
    return maps;
  }
  if (is_on_gpu_ && call_->output_memory != nullptr && call_->output_memory[request].is_on_gpu()) {
    return OwnedValue(new OrtValue(stream_->make_tensor(type, shape, call_->output_memory[request])));
  }
  return new_tensor(type, shape, resources_.host_allocator);
}

// The caller's own tensor if it fits, or a new value.
const OrtValue& CallRunner::value_for(std::size_t request, DataType type, const Shape& shape) {
  const TensorInfo& output = outputs_[requests_[request].output];
  const OrtValue* given = call_->outputs[request];
  if (given != nullptr && !output.map_keys) {
    const TensorView& tensor = tensor_in(*given, "output", output.name);
    if (tensor.type() != type || tensor.shape() != shape) {
      refuse(fits(tensor, output) ? ORT_RUNTIME_EXCEPTION : ORT_INVALID_ARGUMENT, "output '", output.name,
             "' is ", type, " ", to_string(shape), ", and the tensor given for it is ", tensor.type(), " ",
             to_string(tensor.shape()));
    }
    return *given;
  }
  if (given != nullptr && given->kind != ONNX_TYPE_SEQUENCE) {
    invalid_argument("output '", output.name, "' is a sequence of maps, and the value given for it is not");
  }
  requests_[request].made = new_value(request, type, shape);
  return *requests_[request].made;
}

void CallRunner::deliver() {
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    const Slot& slot = slots_[requests_[i].output];
    if (slot.request == i && slot.written != nullptr) continue;
    const TensorView& source = slot.written != nullptr ? slot.written->tensor : slot.staged;
    const OrtValue& target = value_for(i, source.type(), source.shape());
    if (target.memory.is_on_gpu() || (slot.written != nullptr && slot.written->memory.is_on_gpu())) {
      unsupported("output '", call_->output_names[i],
                  "' is in GPU memory, and overlaps an input or is asked for twice");
    }
    copy_elements(source, target);
  }
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    OwnedValue made = std::move(requests_[i].made);
    if (call_->outputs[i] == nullptr) {
      call_->outputs[i] = made.release();
    } else if (made) {
      *call_->outputs[i] = std::move(*made);
    }
  }
}

}  // namespace kaon::ort
