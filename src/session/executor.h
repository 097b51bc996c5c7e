// The two back ends, behind one face.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "cpu/execution.h"
#include "kaon/device.h"

namespace kaon {
namespace gpu {
class HostExecution;
class Program;
}  // namespace gpu

// At most one of the two is set.
struct Compiled {
  std::unique_ptr<const cpu::Executable> on_cpu{};
  std::shared_ptr<const gpu::Program> on_gpu{};
};

// What a context lends to all that it runs.
struct Facilities {
  const cpu::Threads& threads;
  MemoryAccount& memory;
  const std::atomic<bool>* cancelled;  // loops stop whenever it is set
  Ledger* ledger;                      // null unless the session profiles
};

// Runs on tensors in the host's memory, one call at a time.
class Executor {
 public:
  Executor(const Compiled& compiled, const Facilities& facilities);
  ~Executor();

  // The inputs are in the plan's order.
  void run(std::span<const TensorView* const> inputs, OutputAllocator& outputs);
  std::size_t device_bytes() const;
  Traffic traffic() const;

 private:
  std::unique_ptr<cpu::Execution> on_cpu_;
  std::unique_ptr<gpu::HostExecution> on_gpu_;
};

}  // namespace kaon
