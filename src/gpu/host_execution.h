#pragma once

#include <memory>
#include <span>
#include <vector>

#include "gpu/execution.h"
#include "gpu/meter.h"

namespace kaon::gpu {

// Runs a program on tensors in the host's memory. The copies go in the same submission as the kernels.
class HostExecution final : OutputAllocator {
 public:
  // `ledger` is null unless the session profiles.
  HostExecution(const Program& program, cpu::Threads threads, const std::atomic<bool>* cancelled,
                Ledger* ledger = nullptr);

  // The inputs are in the plan's order.
  void run(std::span<const TensorView* const> inputs, OutputAllocator& outputs);
  std::size_t scratch_bytes() const { return channel_.scratch_bytes(); }
  Traffic traffic() const { return channel_.traffic(); }

 private:
  struct Output {
    void* host;
    Address device;
    std::size_t bytes;
  };

  void* allocate(std::size_t output, DataType type, const Shape& shape) override;

  const plan::Plan& plan_;
  cpu::Threads threads_;
  Channel channel_;
  std::unique_ptr<Meter> meter_;
  Execution execution_;
  std::vector<TensorView> inputs_;
  std::vector<const TensorView*> addresses_;
  std::vector<Output> outputs_;
  OutputAllocator* callers_ = nullptr;
};

}  // namespace kaon::gpu
