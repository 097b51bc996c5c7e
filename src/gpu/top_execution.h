#pragma once

#include <memory>
#include <span>
#include <vector>

#include "gpu/execution.h"
#include "gpu/meter.h"

namespace kaon::gpu {

// Runs a whole program. The copies of tensors in the host's memory go in the same submission as the kernels.
class TopExecution final : OutputAllocator {
 public:
  // `ledger` is null unless the runs are profiled.
  TopExecution(const Program& program, const Surroundings& surroundings, Ledger* ledger = nullptr);

  // The inputs are in the plan's order. Waits if the outputs are the host's, and otherwise only submits.
  void run(std::span<const TensorView* const> inputs, Device::Place inputs_in, OutputAllocator& outputs,
           Device::Place outputs_in);
  Lane::Needs needs(std::span<const TensorView* const> inputs) const { return execution_.needs(inputs); }

 private:
  struct Output {
    void* host;
    Address device;
    std::size_t bytes;
  };

  std::span<const TensorView* const> upload(std::span<const TensorView* const> inputs);
  void* allocate(std::size_t output, DataType type, const Shape& shape) override;

  const plan::Plan& plan_;
  Channel& channel_;
  std::unique_ptr<Meter> meter_;
  Execution execution_;
  std::vector<TensorView> inputs_;
  std::vector<const TensorView*> addresses_;
  std::vector<Output> outputs_;
  OutputAllocator* callers_ = nullptr;
};

}  // namespace kaon::gpu
