#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/input_files.h"

namespace kaon::cli {

struct RandomOptions {
  std::vector<std::string> sizes;   // AXIS=N
  std::vector<std::string> shapes;  // INPUT=2,3 or INPUT=2x3
  std::vector<std::string> ranges;  // INPUT=LOW:HIGH or INPUT=VALUE
  std::uint64_t seed = 0;
};

std::int64_t parse_size(std::string_view text);
// "2,3", "2x3" or "[2, 3]"
Shape parse_shape(std::string_view text);

// Fills the empty slots with uniform values. A named axis takes its size from the options, or else
// from another input that has it; one that gets none has size 1.
void fill_random_inputs(std::span<const TensorInfo> inputs, const RandomOptions& options, InputSlots& slots,
                        Console& console);

}  // namespace kaon::cli
