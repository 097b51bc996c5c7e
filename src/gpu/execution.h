#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "gpu/cpu_side.h"
#include "gpu/executable.h"

namespace kaon::gpu {

class CallState;
class Meter;

// What the executions of one lane share: the top one, and those of the bodies within it.
struct Surroundings {
  Channel& channel;
  const cpu::Threads& threads;
  MemoryAccount& memory;  // for the steps that are left to the CPU
  const std::atomic<bool>* cancelled;
  Meter* meter = nullptr;  // while profiling
};

// The sizes and the addresses of one run at a time. Its tensors are in the device's memory.
class Execution {
 public:
  Execution(const Executable& executable, const Surroundings& surroundings);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  // Leaves its last launches in the channel. The inputs are in the plan's order.
  void run(std::span<const TensorView* const> inputs, OutputAllocator& outputs);
  // Throws if the needs depend on data.
  Lane::Needs needs(std::span<const TensorView* const> inputs) const;

  const std::int64_t* registers() const { return registers_.data(); }

  // For an If or a Loop.
  const Surroundings& surroundings() const { return surroundings_; }
  void inherit(const Execution& outer);
  TensorView tensor_of(const plan::Operand& operand) const;
  // Room for one of the step's results.
  Address place_result(int space, std::size_t bytes) {
    return spaces_[space] = leases_[space].reserve(surroundings_.channel, bytes);
  }

 private:
  // Returns the bytes that the stage's steps need beside its arena.
  std::size_t work_out_sizes(std::size_t stage, std::span<const TensorView* const> inputs,
                             std::int64_t* registers) const;
  void carry_out(const Executable::Action& action, Address temporary);

  const Executable& executable_;
  Surroundings surroundings_;
  std::vector<std::int64_t> registers_;
  std::vector<Address> spaces_;
  std::vector<Lease> leases_;  // by space
  std::unique_ptr<CpuSide> cpu_side_;
  std::vector<std::unique_ptr<CallState>> calls_;
};

// What an If or a Loop keeps from one run to the next.
class CallState {
 public:
  virtual ~CallState() = default;
  virtual void run() = 0;
};

std::unique_ptr<CallState> make_call_state(const Executable::Call& call, Execution& outer);

}  // namespace kaon::gpu
