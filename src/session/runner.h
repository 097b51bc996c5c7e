#pragma once

#include <span>
#include <vector>

#include "cpu/execution.h"
#include "session/model.h"

namespace kaon {

// Runs a model on named inputs, one call at a time.
class Runner {
 public:
  explicit Runner(const Model& model);

  void run(std::span<const Input> inputs, OutputAllocator& outputs);
  std::size_t scratch_bytes() const { return execution_.scratch_bytes(); }

 private:
  void put_in_order(std::span<const Input> inputs);

  const Model& model_;
  cpu::Execution execution_;
  std::vector<const TensorView*> ordered_;
};

}  // namespace kaon
