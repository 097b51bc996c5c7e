#pragma once

#include <vector>

#include "cpu/crew.h"
#include "gpu/executable.h"

namespace kaon::gpu {

class Meter;

// Runs the steps that a GPU leaves to the CPU, on copies of their operands. The copies have the same offsets
// as on the device, so the CPU's routines run the plan as it is.
class CpuSide {
 public:
  CpuSide(const cpu::Executable& executable, MemoryAccount& memory, const cpu::Threads& threads);

  // Waits for the channel. A Bind changes `registers`, and the results of a Host operation change `spaces`.
  void run(Executable::Split split, Channel& channel, std::vector<std::int64_t>& registers,
           std::vector<Address>& spaces, std::vector<Lease>& leases, Meter* meter);

 private:
  // Bytes of a space.
  struct Range {
    int space;
    std::int64_t begin;
    std::int64_t end;
  };

  void find_ranges(const plan::Step& step);
  void send_results(const plan::Step& step, Channel& channel, std::vector<Address>& spaces,
                    std::vector<Lease>& leases);

  const cpu::Executable& executable_;
  cpu::Frame frame_;
  cpu::Crew crew_;
  // Of the split that is running.
  std::vector<Range> fetched_;
  std::vector<Range> written_;
  std::vector<int> made_here_;  // spaces
};

}  // namespace kaon::gpu
