#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "session/model.h"
#include "session/variant_execution.h"

namespace kaon {

// Fills `ordered` with the given tensor of each expected input.
void put_in_order(const std::vector<TensorInfo>& expected, std::span<const Input> inputs,
                  std::vector<const TensorView*>& ordered);

// Runs a model on named inputs, one call at a time.
class Runner {
 public:
  explicit Runner(const Model& model);

  void run(std::span<const Input> inputs, OutputAllocator& outputs);
  std::size_t scratch_bytes() const {
    return memory_.held() + (execution_ ? execution_->device_bytes() : variants_->device_bytes());
  }
  Traffic traffic() const { return execution_ ? execution_->traffic() : variants_->traffic(); }
  // From any thread.
  void set_cancelled(bool cancelled) { cancelled_ = cancelled; }

 private:
  // With no memory but the least.
  void start_afresh();
  void attempt(OutputAllocator& outputs);

  const Model& model_;
  MemoryAccount memory_;
  Ledger* ledger_;  // while profiling
  std::atomic<bool> cancelled_{false};
  // One of these two is null.
  std::unique_ptr<Executor> execution_;
  std::unique_ptr<VariantExecution> variants_;
  std::vector<const TensorView*> ordered_;
  std::vector<TensorView> given_;  // the outputs of a call that may start again
};

}  // namespace kaon
