// What an If or a Loop needs of its bodies. An Executable is one kind of program, and generated code another.
#pragma once

#include <memory>
#include <span>

#include "cpu/routine.h"
#include "kaon/output_allocator.h"

namespace kaon::cpu {

// The memory and the sizes of one run at a time.
class ProgramRun {
 public:
  virtual ~ProgramRun() = default;
  // Takes the sizes and the settings of the run around it.
  virtual void inherit(const Frame& outer) = 0;
  // The inputs are in the plan's order.
  virtual void run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) = 0;
};

class Program {
 public:
  virtual ~Program() = default;
  virtual std::size_t input_count() const = 0;
  virtual std::unique_ptr<ProgramRun> start(const Frame& outer) const = 0;
};

}  // namespace kaon::cpu
