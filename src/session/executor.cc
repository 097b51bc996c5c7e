#include "session/executor.h"

#include "cpu/limited_outputs.h"
#include "gpu/top_execution.h"

namespace kaon {
namespace {

gpu::Device::Place place_of(bool is_on_device) {
  return is_on_device ? gpu::Device::Place::Device : gpu::Device::Place::Host;
}

}  // namespace

Executor::Executor(const Compiled& compiled, const Facilities& facilities)
    : is_lane_(facilities.is_lane), memory_(facilities.memory) {
  const auto& [threads, memory, cancelled, ledger, channel, is_lane] = facilities;
  if (compiled.on_gpu) {
    on_gpu_ = std::make_unique<gpu::TopExecution>(
        *compiled.on_gpu, gpu::Surroundings{*channel, threads, memory, cancelled}, ledger);
  } else {
    on_cpu_ = std::make_unique<cpu::Execution>(*compiled.on_cpu, memory, threads);
    on_cpu_->cancel_on(cancelled);
    if (ledger != nullptr) on_cpu_->report_to(*ledger);
  }
}

Executor::~Executor() = default;

void Executor::run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  on_cpu_ ? on_cpu_->run(inputs, outputs) : run_on_gpu(inputs, outputs, is_lane_);
}

void Executor::ask(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  on_cpu_ ? on_cpu_->run(inputs, outputs) : run_on_gpu(inputs, outputs, false);
}

// The limit is on the host's memory.
void Executor::run_on_gpu(std::span<const TensorView* const> inputs, OutputAllocator& outputs,
                          bool to_device) {
  cpu::LimitedOutputs limited(outputs, memory_);
  on_gpu_->run(inputs, place_of(is_lane_), to_device ? outputs : limited, place_of(to_device));
}

Lane::Needs Executor::needs(std::span<const TensorView* const> inputs) const {
  return on_gpu_->needs(inputs);
}

}  // namespace kaon
