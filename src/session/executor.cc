#include "session/executor.h"

#include "gpu/host_execution.h"

namespace kaon {

Executor::Executor(const Compiled& compiled, const Facilities& facilities) {
  const auto& [threads, memory, cancelled, ledger] = facilities;
  if (compiled.on_gpu) {
    on_gpu_ = std::make_unique<gpu::HostExecution>(*compiled.on_gpu, threads, cancelled, ledger);
  } else {
    on_cpu_ = std::make_unique<cpu::Execution>(*compiled.on_cpu, memory, threads);
    on_cpu_->cancel_on(cancelled);
    if (ledger != nullptr) on_cpu_->report_to(*ledger);
  }
}

Executor::~Executor() = default;

void Executor::run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  on_cpu_ ? on_cpu_->run(inputs, outputs) : on_gpu_->run(inputs, outputs);
}

std::size_t Executor::device_bytes() const { return on_cpu_ ? 0 : on_gpu_->scratch_bytes(); }

Traffic Executor::traffic() const { return on_cpu_ ? Traffic() : on_gpu_->traffic(); }

}  // namespace kaon
