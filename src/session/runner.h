#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "session/kept_text.h"
#include "session/model.h"
#include "session/variant_execution.h"

namespace kaon {

// Fills `ordered` with the given tensor of each expected input, and then of each optional one, or null.
void put_in_order(const std::vector<TensorInfo>& expected, std::span<const Input> inputs,
                  std::vector<const TensorView*>& ordered, std::span<const TensorInfo> optional = {});

// Runs a model on named inputs, one call at a time.
class Runner {
 public:
  explicit Runner(const Model& model);
  ~Runner();

  void run(std::span<const Input> inputs, OutputAllocator& outputs);
  std::size_t scratch_bytes() const;
  Traffic traffic() const;
  // What the last call's outputs point to.
  KeptText take_text() { return std::move(text_); }
  // From any thread.
  void set_cancelled(bool cancelled) { cancelled_ = cancelled; }

 private:
  // With no memory but the least.
  void start_afresh();
  void execute(OutputAllocator& outputs);
  void attempt(OutputAllocator& outputs);

  const Model& model_;
  MemoryAccount memory_;
  Ledger* ledger_;  // while profiling
  std::atomic<bool> cancelled_{false};
  std::unique_ptr<gpu::Channel> channel_;  // on a GPU
  // One of these two may be null.
  std::unique_ptr<Executor> execution_;
  std::unique_ptr<VariantExecution> variants_;
  bool uses_variants_;  // in the last call
  std::vector<const TensorView*> ordered_;
  std::vector<TensorView> given_;  // the outputs of a call that may start again
  KeptText text_;
};

}  // namespace kaon
