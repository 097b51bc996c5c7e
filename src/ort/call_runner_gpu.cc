// The calls of a GPU session that have more than the host's ordinary memory.
#include <algorithm>

#include "ort/call_runner.h"
#include "ort/run_options.h"

namespace kaon::ort {

// Earlier work on the stream may still be filling pinned memory.
bool CallRunner::needs_stream() const {
  const auto is_special = [](const OrtValue* value) {
    return value != nullptr && value->memory.name != "Cpu";
  };
  return std::any_of(call_->inputs, call_->inputs + inputs_.size(), is_special) ||
         std::any_of(call_->outputs, call_->outputs + requests_.size(), is_special) ||
         (call_->output_memory != nullptr &&
          std::ranges::any_of(std::span(call_->output_memory, requests_.size()), &OrtMemoryInfo::is_on_gpu));
}

// Where a size depends on data, only the caller's tensors can tell it beforehand.
std::vector<Shape> CallRunner::output_shapes() {
  const auto is_given = [&](const Slot& slot) {
    return slot.request != kUnwanted && call_->outputs[slot.request] != nullptr;
  };
  if (session_.placement().waits == 0 || !std::ranges::all_of(slots_, is_given)) {
    return stream_->lane().needs(inputs_).output_shapes;
  }
  std::vector<Shape> shapes;
  shapes.reserve(slots_.size());
  for (const Slot& slot : slots_) shapes.push_back(call_->outputs[slot.request]->tensor.shape());
  return shapes;
}

void CallRunner::run_on_stream() {
  if (!stream_) stream_.emplace(session_, resources_);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (!call_->inputs[i]->memory.is_on_gpu()) stream_->upload(i, inputs_[i]);
  }

  const std::vector<Shape> shapes = output_shapes();
  std::vector<GpuStream::Output> targets;
  for (std::size_t output = 0; output < slots_.size(); ++output) {
    const Slot& slot = slots_[output];
    const DataType type = outputs_[output].type;
    void* data = slot.request != kUnwanted ? allocate(output, type, shapes[output]) : nullptr;
    targets.push_back(
        {{type, data, shapes[output]}, data != nullptr && slot.written && slot.written->memory.is_on_gpu()});
  }

  // A new value may be released at any time, so the run that fills it must end here.
  const bool waits =
      call_->options == nullptr ||
      call_->options->entries.value_or("disable_synchronize_execution_providers", "0") != "1" ||
      std::ranges::any_of(requests_, [](const Request& request) { return request.made != nullptr; });
  const std::span<const OutputBuffer> written = stream_->run(inputs_, targets, waits);
  for (std::size_t output = 0; output < slots_.size(); ++output) {
    const Shape shape = written[output].view().shape();
    if (shape == shapes[output]) continue;
    refuse(ORT_RUNTIME_EXCEPTION, "output '", outputs_[output].name, "' has shape ", to_string(shape),
           ", and the tensor given for it has ", to_string(shapes[output]));
  }
}

void CallRunner::wait() {
  if (stream_) stream_->lane().wait();
}

}  // namespace kaon::ort
