#include "gpu/host_execution.h"

namespace kaon::gpu {

HostExecution::HostExecution(const Program& program, cpu::Threads threads, const std::atomic<bool>* cancelled,
                             Ledger* ledger)
    : plan_(program.executable().plan),
      threads_(std::move(threads)),
      channel_(*program.resident().device, *program.resident().copier, program.resident().origins),
      meter_(ledger != nullptr ? std::make_unique<Meter>(*ledger, channel_) : nullptr),
      execution_(program.executable(), {channel_, threads_, cancelled, meter_.get()}),
      inputs_(plan_.inputs.size()),
      outputs_(plan_.outputs.size()) {
  for (const TensorView& input : inputs_) addresses_.push_back(&input);
}

void HostExecution::run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  channel_.begin_run();
  if (meter_) meter_->begin_run();
  callers_ = &outputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TensorView& input = inputs_[i] = *inputs[i];
    if (input.data() == nullptr) continue;  // the execution refuses it, unless it is empty
    const Address copy = channel_.take_scratch(input.byte_size());
    channel_.upload(copy, input.data(), input.byte_size());
    inputs_[i] = {input.type(), pointer_to(copy), input.shape()};
  }
  execution_.run(addresses_, *this);
  for (const Output& output : outputs_) channel_.download(output.host, output.device, output.bytes);
  channel_.wait();
  if (meter_) meter_->end_run(plan_, execution_.registers());
}

void* HostExecution::allocate(std::size_t output, DataType type, const Shape& shape) {
  void* host = callers_->allocate(output, type, shape);
  const std::size_t bytes = TensorView(type, host, shape).byte_size();
  outputs_[output] = {host, channel_.take_scratch(bytes), bytes};
  return host == nullptr ? nullptr : pointer_to(outputs_[output].device);
}

}  // namespace kaon::gpu
