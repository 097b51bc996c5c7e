#include "session/executor.h"

#include "gpu/top_execution.h"

namespace kaon {
namespace {

gpu::Device::Place place_of(bool is_on_device) {
  return is_on_device ? gpu::Device::Place::Device : gpu::Device::Place::Host;
}

}  // namespace

Executor::Executor(const Compiled& compiled, const Facilities& facilities) : is_lane_(facilities.is_lane) {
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
  on_cpu_ ? on_cpu_->run(inputs, outputs)
          : on_gpu_->run(inputs, place_of(is_lane_), outputs, place_of(is_lane_));
}

void Executor::ask(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  on_cpu_ ? on_cpu_->run(inputs, outputs)
          : on_gpu_->run(inputs, place_of(is_lane_), outputs, place_of(false));
}

Lane::Needs Executor::needs(std::span<const TensorView* const> inputs) const {
  return on_gpu_->needs(inputs);
}

}  // namespace kaon
