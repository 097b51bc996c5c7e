#pragma once

#include <span>

#include "cpu/crew.h"
#include "cpu/executable.h"
#include "cpu/meter.h"
#include "kaon/output_allocator.h"

namespace kaon::cpu {

// The memory and the sizes of one run at a time. Once it has seen its largest sizes it allocates nothing.
class Execution final : public ProgramRun {
 public:
  Execution(const Executable& executable, MemoryAccount& account, Threads threads = {});
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  // Loops stop, with an error, whenever `flag` is set.
  void cancel_on(const std::atomic<bool>* flag) { frame_.cancelled = flag; }
  // Times the steps from now on. `outer` is for a body.
  void report_to(Ledger& ledger, Meter* outer = nullptr);

  void inherit(const Frame& outer) override;
  void run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) override;

 private:
  const Executable& executable_;
  Frame frame_;
  Crew crew_;
  std::unique_ptr<Meter> meter_;
  bool first_sizes_hold_ = false;  // the first stage's registers fit the symbols
};

}  // namespace kaon::cpu
