#include "gpu/top_execution.h"

namespace kaon::gpu {

TopExecution::TopExecution(const Program& program, const Surroundings& surroundings, Ledger* ledger)
    : plan_(program.executable().plan),
      channel_(surroundings.channel),
      meter_(ledger != nullptr ? std::make_unique<Meter>(*ledger, channel_) : nullptr),
      execution_(program.executable(),
                 {channel_, surroundings.threads, surroundings.memory, surroundings.cancelled, meter_.get()}),
      inputs_(plan_.inputs.size()),
      outputs_(plan_.outputs.size()) {
  for (const TensorView& input : inputs_) addresses_.push_back(&input);
}

void TopExecution::run(std::span<const TensorView* const> inputs, Device::Place inputs_in,
                       OutputAllocator& outputs, Device::Place outputs_in) {
  channel_.reuse_scratch();
  if (meter_) meter_->begin_run();
  if (inputs_in == Device::Place::Host) inputs = upload(inputs);
  if (outputs_in == Device::Place::Device) {
    execution_.run(inputs, outputs);
    channel_.submit();
  } else {
    callers_ = &outputs;
    execution_.run(inputs, *this);
    for (const Output& output : outputs_) channel_.download(output.host, output.device, output.bytes);
    channel_.wait();
  }
  if (meter_) meter_->end_run(plan_, execution_.registers());
}

std::span<const TensorView* const> TopExecution::upload(std::span<const TensorView* const> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TensorView& input = inputs_[i] = *inputs[i];
    if (input.data() == nullptr) continue;  // the execution refuses it, unless it is empty
    const Address copy = channel_.take_scratch(input.byte_size());
    channel_.upload(copy, input.data(), input.byte_size());
    inputs_[i] = {input.type(), pointer_to(copy), input.shape()};
  }
  return addresses_;
}

void* TopExecution::allocate(std::size_t output, DataType type, const Shape& shape) {
  void* host = callers_->allocate(output, type, shape);
  const std::size_t bytes = TensorView(type, host, shape).byte_size();
  outputs_[output] = {host, channel_.take_scratch(bytes), bytes};
  return host == nullptr ? nullptr : pointer_to(outputs_[output].device);
}

}  // namespace kaon::gpu
