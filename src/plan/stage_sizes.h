// What every back end does as a stage starts.
#pragma once

#include <span>

#include "kaon/output_allocator.h"
#include "plan/plan.h"

namespace kaon::plan {

// Runs the stage's part of the shape program. An error names the inputs' shapes.
void work_out_sizes(const Plan& plan, const Stage& stage, std::span<const TensorView* const> inputs,
                    std::int64_t* registers);

// Asks the caller for an output's memory, which is null only if the output is empty.
void* allocate_output(const Plan& plan, int output, const std::int64_t* registers, OutputAllocator& outputs);

}  // namespace kaon::plan
