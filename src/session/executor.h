// The two back ends, behind one face.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "cpu/execution.h"
#include "kaon/lane.h"

namespace kaon {
namespace gpu {
class Channel;
class Program;
class TopExecution;
}  // namespace gpu

// At most one of the two is set.
struct Compiled {
  std::unique_ptr<const cpu::Executable> on_cpu{};
  std::shared_ptr<const gpu::Program> on_gpu{};
};

// What a context or a lane lends to all that it runs.
struct Facilities {
  const cpu::Threads& threads;
  MemoryAccount& memory;
  const std::atomic<bool>* cancelled;  // loops stop whenever it is set
  Ledger* ledger;                      // null unless the session profiles
  gpu::Channel* channel;               // null on the CPU
  bool is_lane = false;                // the caller's tensors are in the device's memory
};

// Runs one call at a time.
class Executor {
 public:
  Executor(const Compiled& compiled, const Facilities& facilities);
  ~Executor();

  // The inputs are in the plan's order.
  void run(std::span<const TensorView* const> inputs, OutputAllocator& outputs);
  // The same, but even a lane's outputs are in the host's memory.
  void ask(std::span<const TensorView* const> inputs, OutputAllocator& outputs);
  // Only on a GPU.
  Lane::Needs needs(std::span<const TensorView* const> inputs) const;

 private:
  void run_on_gpu(std::span<const TensorView* const> inputs, OutputAllocator& outputs, bool to_device);

  bool is_lane_;
  const MemoryAccount& memory_;
  std::unique_ptr<cpu::Execution> on_cpu_;
  std::unique_ptr<gpu::TopExecution> on_gpu_;
};

}  // namespace kaon
