#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kaon/lane.h"

namespace kaon::cli {

// Calls whose inputs and outputs stay in a GPU's memory, as a host's would.
class ResidentCalls {
 public:
  ResidentCalls(const Session& session, std::span<const std::vector<Input>> calls);

  // Runs each in turn, and waits for it.
  void run();
  std::size_t scratch_bytes() const { return lane_.scratch_bytes(); }

 private:
  struct Call {
    std::vector<Input> inputs;
    std::vector<OutputBuffer> outputs;
  };

  Lane lane_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<Call> calls_;
};

}  // namespace kaon::cli
