#pragma once

#include <cstdint>

#include "plan/plan.h"

namespace kaon::gpu {

// The elements that a step's operand reaches, counted from its offset.
struct Reach {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  double count = 1;  // with those that it repeats

  bool is_empty() const { return count == 0; }
  std::int64_t span() const { return is_empty() ? 0 : highest - lowest + 1; }
};

inline Reach reach_of(const plan::Step& step, const plan::Operand& operand, const std::int64_t* registers) {
  Reach reach;
  const auto add = [&](const plan::Registers& sizes, const plan::Registers& strides) {
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      const std::int64_t last = (registers[sizes[axis]] - 1) * registers[strides[axis]];
      (last < 0 ? reach.lowest : reach.highest) += last;
      reach.count *= static_cast<double>(registers[sizes[axis]]);
    }
  };
  add(step.batch, operand.batch_strides);
  add(operand.shape, operand.strides);
  return reach;
}

}  // namespace kaon::gpu
