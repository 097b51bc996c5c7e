#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "cpu/execution.h"
#include "session/model.h"
#include "session/variant_execution.h"

namespace kaon {

// Runs a model on named inputs, one call at a time.
class Runner {
 public:
  explicit Runner(const Model& model);

  void run(std::span<const Input> inputs, OutputAllocator& outputs);
  std::size_t scratch_bytes() const {
    return execution_ ? execution_->scratch_bytes() : variants_->scratch_bytes();
  }
  // From any thread.
  void set_cancelled(bool cancelled) { cancelled_ = cancelled; }

 private:
  void put_in_order(std::span<const Input> inputs);

  const Model& model_;
  std::atomic<bool> cancelled_{false};
  // One of these two is null.
  std::unique_ptr<cpu::Execution> execution_;
  std::unique_ptr<VariantExecution> variants_;
  std::vector<const TensorView*> ordered_;
};

}  // namespace kaon
