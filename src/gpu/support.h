// What the kernels can run, and in which precision. It is the same for a task and for the step that it
// becomes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "gpu/settings.h"
#include "kernels/regions.h"
#include "plan/weights.h"

namespace kaon::gpu {

struct Demand {
  const graph::Op& op;
  std::vector<DataType> types;  // of the operands
  std::span<const plan::Weights> weights;
};

Demand demand_of(const plan::Step& step);

// A Bind, an If or a Loop: the host carries it out, on values that it has waited for.
bool is_control(const graph::Op& op);
// The attributes of a RoiAlign of floats, the one host operation that has a kernel. Otherwise null.
const kernels::RegionPooling* sampled_regions(const Demand& demand);
// Why it is left to the CPU, or nothing.
std::string_view obstacle_to(const Demand& demand, const Traits& traits);

// How many of its first operands a product of floats multiplies, or 0 for any other operation.
std::size_t factor_count(const Demand& demand);
// Whether such a product may round its factors to 16 bits.
bool takes_halves(const Demand& demand, Settings::Halves halves);

}  // namespace kaon::gpu
